"""Settings that point each provider's client library at a local model."""

import os

MODELS = {
    "chat": "gpt-5.6",
    "responses": "gpt-6-luna",
    "anthropic": "anthropic:claude-sonnet-5",
    "gemini": "google_genai:gemini-3.6-flash",
    "bedrock": "bedrock_converse:global.anthropic.claude-sonnet-5",
}


def every_provider_at(server, key="test-key"):
    os.environ["AWS_REGION"], os.environ["AWS_ENDPOINT_URL_BEDROCK_RUNTIME"] = "us-east-1", server.origin
    os.environ["AWS_ACCESS_KEY_ID"], os.environ["AWS_SECRET_ACCESS_KEY"] = key, "unchecked"
    return {
        "anthropic_base_url": server.origin,
        "anthropic_api_key": key,
        "google_base_url": server.origin,
        "google_api_key": key,
    }


def using(api, server, key="test-key"):
    chosen = {"model": MODELS[api], "model_api": "responses" if api == "responses" else None}
    return every_provider_at(server, key) | chosen
