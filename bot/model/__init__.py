"""The language models, behind LangChain's chat model interface."""
