import pytest
from aiohttp import web

from bot.tools import weather
from tests.tools.harness import call, failure, serve, settings

KEY = "weather-key-marker"
FIELDS = ("name", "latitude", "longitude", "country", "country_code", "admin1")
PLACES = [
    dict(zip(FIELDS, ("Paris", 48.85, 2.35, "France", "FR", "Île-de-France"), strict=True)),
    dict(zip(FIELDS, ("Paris", 33.66, -95.56, "United States", "US", "Texas"), strict=True)),
]
FORECAST = {
    "current": {"time": "2026-03-02T14:00", "temperature_2m": 0, "weather_code": 0, "wind_speed_10m": 9.5},
    "current_units": {"temperature_2m": "°C", "wind_speed_10m": "km/h"},
    "daily": {
        "time": ["2026-03-02", "2026-03-03"],
        "weather_code": [63, None],
        "temperature_2m_max": [8.1, None],
        "precipitation_probability_max": [80, None],
    },
    "daily_units": {"temperature_2m_max": "°C", "precipitation_probability_max": "%"},
}


async def open_meteo(request):
    if request.path == "/forecast":
        return web.json_response(FORECAST)
    found = [place for place in PLACES if place["name"].lower() == request.query["name"].lower()]
    return web.json_response({"results": found[: int(request.query["count"])]} if found else {})


async def ask(handler=open_meteo, **arguments):
    async with serve(handler) as (url, requests):
        configured = settings(weather_url=f"{url}/forecast", geocoding_url=f"{url}/search", weather_key=KEY)
        message = await call(weather.spec(configured), arguments)
    assert KEY not in message.content
    return message, requests


async def test_the_report():
    message, requests = await ask(place="Paris", days=2, units="imperial")
    *report, credit = message.content.splitlines()
    assert report == [
        "Weather for Paris, Île-de-France, France",
        "Now (2026-03-02T14:00 local time): clear, temperature 0 °C, wind 9.5 km/h",
        "Mon 2026-03-02: rain, high 8.1 °C, chance of precipitation 80 %",
        "Tue 2026-03-03: no data",
    ]
    assert "Open-Meteo.com" in credit
    expected = {"forecast_days": "2", "temperature_unit": "fahrenheit", "apikey": KEY, "timezone": "auto"}
    assert expected.items() <= dict(requests[-1].query).items()


@pytest.mark.parametrize(
    ("place", "latitude"),
    [
        *[(place, "48.85") for place in ("Paris, France", " paris,fr, ", "Paris, Ile de France")],
        *[(place, "33.66") for place in ("Paris, Texas", "Paris, TX, U.S.A.", "Paris United States")],
    ],
)
async def test_a_region_picks_among_namesakes(place, latitude):
    _, requests = await ask(place=place)
    assert requests[-1].query["latitude"] == latitude


@pytest.mark.parametrize(
    ("place", "cause"),
    [("Paris, Peru", "Paris, Texas"), ("Nowhere", "No such place"), (" , ", "Give the name")],
)
async def test_an_unknown_place_gets_no_other_places_weather(place, cause):
    message, requests = await ask(place=place)
    assert cause in failure(message)
    assert all(request.path == "/search" for request in requests)


@pytest.mark.parametrize(
    ("status", "body", "cause"),
    [
        (400, f'{{"error": true, "reason": "Invalid key {KEY}"}}', "URL and key"),
        (429, "", "rate limit"),
        (502, "<html>", "HTTP 502"),
        *[(200, body, "could not be read") for body in ("<html>", "", "{}", "[]")],
    ],
)
async def test_service_failures(status, body, cause):
    async def handler(request):
        return (
            web.Response(status=status, text=body)
            if "latitude" in request.query
            else await open_meteo(request)
        )

    message, _ = await ask(handler, place="Paris")
    assert cause in failure(message)


async def test_a_dropped_connection():
    async def hang_up(request):
        request.transport.abort()
        return web.Response()

    message, _ = await ask(hang_up, place="Paris")
    assert "could not be reached" in failure(message)
