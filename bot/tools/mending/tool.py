"""Shows the model a mended tool, and calls the real one."""

from dataclasses import replace
from typing import Any

from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_tool
from pydantic import InstanceOf

from bot.tools.mending.schema import Unmendable, cut, rewrite
from bot.tools.mending.shape import Shape
from bot.tools.spec import ToolSpec
from bot.tools.toolset import ToolProblem

MAX_DESCRIPTION = 1024  # Azure's limit
MAX_OVERFLOW = 6000
TELL_AUTHOR = "Ask its author to fix that."


class MendedTool(BaseTool):
    real: BaseTool
    shape: InstanceOf[Shape]

    async def ainvoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Any:
        if isinstance(input, dict) and input.get("type") == "tool_call":
            input = input | {"args": self.shape.restore(input["args"])}
        else:
            input = self.shape.restore(input)
        return await self.real.ainvoke(input, config, **kwargs)

    def _run(self, /, **arguments: Any) -> Any:
        raise NotImplementedError("mended tools are async only")

    def also_takes(self, argument: str) -> bool:
        """Besides those that the model is shown: one by its real name, or any if the schema is open."""
        schema = self.real.args_schema
        if self.shape.rest or any(argument == name for name, _ in self.shape.fields.values()):
            return True
        if isinstance(schema, dict):
            return not (self.shape.fields or schema.keys() & {"properties", "additionalProperties"})
        return getattr(schema, "model_config", {}).get("extra") == "allow"

    # ToolNode learns from these two what to inject, such as `runtime`.

    def get_input_schema(self, config: RunnableConfig | None = None) -> Any:
        return self.real.get_input_schema(config)

    @property
    def func(self) -> Any:
        return getattr(self.real, "func", None) or getattr(self.real, "coroutine", None)


def is_built_in(tool: BaseTool) -> bool:
    """A name does not tell, since a plugin may have taken it."""
    return not isinstance(tool, MendedTool)


def mend(spec: ToolSpec) -> tuple[ToolSpec | None, list[ToolProblem]]:
    """None if the tool has to be left out. Its name must be 1 to 64 letters, digits, `_` or `-`."""
    real = spec.tool
    name = real.name if real.name[0].isalpha() or real.name[0] == "_" else f"_{real.name}"[:64]
    try:
        shape, faults = rewrite(_schema(real))
    except Exception as error:
        reason = str(error) if isinstance(error, Unmendable) else "its schema cannot be read"
        return None, [ToolProblem(name, reason, TELL_AUTHOR)]
    if name != real.name:
        faults.add("a name that starts with no letter")
    schema = dict(shape.schema)
    description = f"{real.description.strip() or real.name} {schema.pop('description', '')}".strip()
    if len(description) > MAX_DESCRIPTION:
        faults.add("a long description")
        schema = _with_overflow(schema, description[MAX_DESCRIPTION - 1 :])
    description = cut(description, MAX_DESCRIPTION)
    tool = MendedTool(name=name, description=description, args_schema=schema, real=real, shape=shape)
    if describe := spec.describe:
        spec = replace(spec, describe=lambda arguments: describe(shape.restore(arguments)))
    return replace(spec, tool=tool), [ToolProblem(name, ", ".join(sorted(faults)))] if faults else []


def _schema(tool: BaseTool) -> Any:
    # LangChain would write out every reference in a dictionary, however many that makes.
    if isinstance(tool.args_schema, dict):
        return tool.args_schema
    return convert_to_openai_tool(tool)["function"]["parameters"]


def _with_overflow(schema: dict[str, Any], overflow: str) -> dict[str, Any]:
    """Long descriptions often end in the syntax of the arguments, and an argument's own has no limit."""
    if not schema["properties"]:
        return schema
    name, first = next(iter(schema["properties"].items()))
    words = f"{first.get('description', '')}\nThe tool's description goes on: …{cut(overflow, MAX_OVERFLOW)}"
    return schema | {"properties": schema["properties"] | {name: first | {"description": words.strip()}}}
