"""Amazon Bedrock. Its library blocks, so LangChain runs each stream in the event loop's threads."""

import asyncio
import os
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError
from langchain_aws import ChatBedrockConverse

from bot.model.hanging_up import on_hang_up
from bot.model.providers import Endpoint
from storage.errors import SetupError

_OTHER_THREADS = 32


def bedrock_model(
    endpoint: Endpoint, connect_seconds: float, read_seconds: float, max_turns: int
) -> ChatBedrockConverse:
    """Raises SetupError."""
    if endpoint.model.startswith("arn:"):
        raise SetupError("A Bedrock model is named by its ARN. Use its model id or inference profile id.")
    config = Config(
        connect_timeout=connect_seconds,
        read_timeout=read_seconds,
        retries={"total_max_attempts": 1},
        max_pool_connections=max_turns,
        ignore_configured_endpoint_urls=True,  # `status` knows only of those in the environment
    )
    model = ChatBedrockConverse(
        model_id=endpoint.model,
        region_name=_region(),
        endpoint_url=endpoint.url or None,
        config=config,
        output_version="v0",
    )
    model.client.meta.events.register("after-call.bedrock-runtime.ConverseStream", _allow_hanging_up)
    # The default pool has a few threads, and streams that wait in all of them would hold up everything else.
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(max_turns + _OTHER_THREADS))
    return model


def _region() -> str:
    try:
        session = boto3.Session()
        has_credentials = os.environ.get("AWS_BEARER_TOKEN_BEDROCK") or session.get_credentials()
    except BotoCoreError as error:
        raise SetupError(
            f"AWS's configuration cannot be used ({type(error).__name__}). Check AWS_PROFILE and ~/.aws."
        ) from None
    if not (region := os.environ.get("AWS_REGION") or session.region_name):
        raise SetupError("Amazon Bedrock needs a region. Set AWS_REGION, such as us-east-1.")
    if not has_credentials:
        raise SetupError(
            "Amazon Bedrock needs credentials. Set AWS_BEARER_TOKEN_BEDROCK, or AWS_ACCESS_KEY_ID and "
            "AWS_SECRET_ACCESS_KEY, or AWS_PROFILE."
        )
    return str(region)


def _allow_hanging_up(http_response: Any, **_: object) -> None:
    def hang_up() -> None:
        http_response.raw.shutdown()  # wakes a thread that is reading, which `close` would wait for
        http_response.raw.close()

    on_hang_up(hang_up)
