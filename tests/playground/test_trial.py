"""`wipeboard try` on a machine that is set up for a real workspace."""

import asyncio
import signal
import socket
from contextlib import ExitStack

import aiohttp
import psutil
import pytest

from bot.settings import Settings
from handlers.cli.trial import open_trial
from playground.model import Call, LocalModel, Say
from playground.slack import LocalSlack
from storage.errors import SetupError
from tests.model.providers import MODELS, using
from tests.trial import trial_process
from tests.world import BEN, CLOSED_PORT, GENERAL, MANIFEST, marker


async def test_it_uses_the_configured_model_but_not_the_workspace_or_the_data(tmp_path):
    question, answer = marker(), marker()
    real_data, opened, browser = tmp_path / "real", tmp_path / "opened", tmp_path / "browser"
    browser.write_text(f'#!/bin/sh\necho "$1" > "{opened}"\n')
    browser.chmod(0o700)
    async with (
        LocalSlack(MANIFEST) as real_slack,
        LocalModel(lambda _: Say(answer), api_key="sk-real") as model,
        aiohttp.ClientSession() as http,
    ):
        (tmp_path / ".env").write_text(
            f"SLACK_BOT_TOKEN={real_slack.bot_token}\nSLACK_APP_TOKEN={real_slack.app_token}\n"
            f"SLACK_API_URL={real_slack.api_url}\nOPENAI_BASE_URL={model.url}\nOPENAI_API_KEY=sk-real\n"
            f"WIPEBOARD_DATA_DIR={real_data}\nWIPEBOARD_DATABASE_URL=postgresql://127.0.0.1:9/real\n"
            "WIPEBOARD_CHANNELS=C0123ABCD\nWIPEBOARD_HOST=0.0.0.0\nWIPEBOARD_COMMAND=/memo\n"
        )
        with ExitStack() as stack:
            starting = trial_process(tmp_path, arguments=(), BROWSER=str(browser))
            trial = await asyncio.to_thread(stack.enter_context, starting)
            action = {"type": "send", "user": BEN, "channel": GENERAL, "text": f"@Wipeboard {question}"}
            await http.post(f"{trial.url}/api/act", json=action)
            async with http.ws_connect(f"{trial.url}/api/watch?user={BEN}") as watch:
                while answer not in str(seen := await watch.receive_json(timeout=30)):
                    pass
            assert (seen["model"], seen["commands"][0]["command"]) == ("gpt-6-luna", "/memo")
            assert "stand-in" not in trial.greeting
            inspected = await (await http.get(f"{trial.url}/api/request")).json()
            sent = model.requests[-1]
            assert inspected["body"] == {part: sent.body[part] for part in ("model", "messages", "tools")}
            assert question in sent.question

            process = psutil.Process(trial.child.pid)
            listening = {each.laddr.ip for each in process.net_connections() if each.status == "LISTEN"}
            assert listening == {"127.0.0.1"}
            await real_slack.until(lambda: opened.exists() and opened.read_text() == f"{trial.url}\n")

            servers = process.children()
            assert servers and any(trial.data_dir.iterdir())
            trial.child.send_signal(signal.SIGINT)
            assert await asyncio.to_thread(trial.child.wait, 30) == 0
            assert trial.log.read_text() == ""
        assert not any(server.is_running() for server in servers)
        assert not trial.data_dir.exists() and not real_data.exists()
        assert real_slack.calls == []


@pytest.mark.parametrize("api", list(MODELS)[1:])
async def test_it_works_with_every_provider_and_the_inspector_shows_the_request(api):
    question, thought = marker(), marker()
    async with LocalModel() as model, aiohttp.ClientSession() as http:
        model.queue(Call("calculate", {"expression": "6*7"}, reasoning=thought), "It is 42")
        url = model.url if api == "responses" else None
        tools = {"searxng_url": CLOSED_PORT, "weather_url": CLOSED_PORT, "geocoding_url": CLOSED_PORT}
        settings = Settings(openai_base_url=url, **tools, **using(api, model))
        async with open_trial(settings, tracker=False) as trial:
            asked = await trial.slack.post(BEN, GENERAL, f"<@{trial.slack.bot_user}> {question}")
            await trial.slack.until(lambda: "It is 42" in str([r.text for r in trial.slack.replies(asked)]))
            body = (await (await http.get(f"{trial.url}/api/request")).json())["body"]
    assert [request.api for request in model.requests] == [api, api]
    assert [message["role"] for message in body["messages"]] == ["system", "user", "assistant", "tool"]
    assert body["model"] == MODELS[api] and question in str(body) and thought in str(body)


async def test_it_leaves_the_real_backup_folder_alone(tmp_path):
    """Its own backup there would count as the day's, and be the one that `restore` picks."""
    settings = Settings(slack_api_url=CLOSED_PORT, backup_dir=tmp_path / "backups", tools="none")
    async with open_trial(settings, tracker=False):
        assert not (tmp_path / "backups").exists()


async def test_a_port_in_use_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(SetupError, match=f"port {port} .*--port"):
            async with open_trial(Settings(slack_api_url=CLOSED_PORT), port):
                pass
