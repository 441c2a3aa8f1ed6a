"""Current weather and forecasts from Open-Meteo."""

import unicodedata
from datetime import date
from typing import Annotated, Any, Literal

import aiohttp
from langchain_core.tools import tool
from pydantic import BaseModel, Field

from bot.settings import Settings
from bot.tools.cards import brief, cite
from bot.tools.spec import ToolFailure, ToolSpec

MAX_PLACE = 200

_ATTRIBUTION = "Weather data by Open-Meteo.com (https://open-meteo.com/), CC BY 4.0. Credit it in the answer."
_UNREADABLE = "The weather service sent a reply that could not be read."
_IMPERIAL = {"temperature_unit": "fahrenheit", "wind_speed_unit": "mph"}
_CURRENT = {
    "temperature_2m": "temperature",
    "apparent_temperature": "feels like",
    "relative_humidity_2m": "humidity",
    "wind_speed_10m": "wind",
}
_DAILY = {
    "temperature_2m_min": "low",
    "temperature_2m_max": "high",
    "precipitation_probability_max": "chance of precipitation",
}
# fmt: off
_WMO_CODES = {
    0: "clear", 1: "mainly clear", 2: "partly cloudy", 3: "overcast", 45: "fog", 48: "freezing fog",
    51: "light drizzle", 53: "drizzle", 55: "dense drizzle", 56: "freezing drizzle", 57: "freezing drizzle",
    61: "light rain", 63: "rain", 65: "heavy rain", 66: "freezing rain", 67: "heavy freezing rain",
    71: "light snow", 73: "snow", 75: "heavy snow", 77: "snow grains",
    80: "light showers", 81: "showers", 82: "violent showers", 85: "snow showers", 86: "heavy snow showers",
    95: "thunderstorm", 96: "thunderstorm with hail", 99: "thunderstorm with heavy hail",
}
# Short names that people type for countries and regions, matched to the geocoder's names or codes.
_SHORT_NAMES = {
    "US": "usa,united states of america,america", "GB": "uk,great britain,britain", "AE": "uae",
    "NL": "netherlands,holland", "CZ": "czech republic", "TR": "turkey", "KR": "korea",
    "Alabama": "al", "Alaska": "ak", "Arizona": "az", "Arkansas": "ar", "California": "ca", "Colorado": "co",
    "Connecticut": "ct", "Delaware": "de", "District of Columbia": "dc", "Florida": "fl", "Georgia": "ga",
    "Hawaii": "hi", "Idaho": "id", "Illinois": "il", "Indiana": "in", "Iowa": "ia", "Kansas": "ks",
    "Kentucky": "ky", "Louisiana": "la", "Maine": "me", "Maryland": "md", "Massachusetts": "ma",
    "Michigan": "mi", "Minnesota": "mn", "Mississippi": "ms", "Missouri": "mo", "Montana": "mt",
    "Nebraska": "ne", "Nevada": "nv", "New Hampshire": "nh", "New Jersey": "nj", "New Mexico": "nm",
    "New York": "ny", "North Carolina": "nc", "North Dakota": "nd", "Ohio": "oh", "Oklahoma": "ok",
    "Oregon": "or", "Pennsylvania": "pa", "Rhode Island": "ri", "South Carolina": "sc", "South Dakota": "sd",
    "Tennessee": "tn", "Texas": "tx", "Utah": "ut", "Vermont": "vt", "Virginia": "va", "Washington": "wa",
    "West Virginia": "wv", "Wisconsin": "wi", "Wyoming": "wy",
    "Alberta": "ab", "British Columbia": "bc", "Ontario": "on", "Quebec": "qc", "New South Wales": "nsw",
}
# fmt: on


def _plain(name: str) -> str:
    letters = unicodedata.normalize("NFKD", name.casefold())
    return "".join(letter for letter in letters if letter.isalnum())


class _Place(BaseModel):
    name: str
    latitude: float
    longitude: float
    country: str = ""
    country_code: str = ""
    admin1: str = ""
    admin2: str = ""

    @property
    def label(self) -> str:
        return ", ".join(part for part in (self.name, self.admin1, self.country) if part)

    def lies_in(self, region: str) -> bool:
        names = [self.country, self.country_code, self.admin1, self.admin2]
        names += [short for name in names for short in _SHORT_NAMES.get(name, "").split(",")]
        return _plain(region) in {_plain(name) for name in names if name}


async def _get(session: aiohttp.ClientSession, url: str, key: str, parameters: dict[str, Any]) -> Any:
    # An exception's text can hold the URL with the API key in it, so that text is never passed on.
    try:
        async with session.get(url, params=parameters | ({"apikey": key} if key else {})) as response:
            if response.status == 429:
                raise ToolFailure("The weather service's rate limit is used up. Try again later.")
            if response.status != 200:
                hint = " The operator should check its URL and key." if response.status < 500 else ""
                raise ToolFailure(f"The weather service answered with HTTP {response.status}.{hint}")
            return await response.json(content_type=None)
    except (aiohttp.ClientError, TimeoutError) as error:
        raise ToolFailure(f"The weather service could not be reached ({type(error).__name__}).") from None


def _readings(place: str) -> list[tuple[str, list[str]]]:
    """Ways to split a place into a name and its regions, since the geocoder matches names only."""
    parts = [part.strip() for part in unicodedata.normalize("NFKC", place).split(",") if part.strip()]
    if not parts or len(place) > MAX_PLACE:
        raise ToolFailure('Give the name of a town or city, such as "Paris, France".')
    words, regions = parts[0].split(), parts[1:]
    cuts = range(len(words) - 1, 0, -1)[:2]  # "Paris France", "Albany New York"
    return [(parts[0], regions)] + [(" ".join(words[:n]), [" ".join(words[n:]), *regions]) for n in cuts]


async def _locate(session: aiohttp.ClientSession, url: str, key: str, place: str) -> _Place:
    elsewhere: list[_Place] = []
    for name, regions in _readings(place):
        reply = await _get(
            session, url, key, {"name": name, "count": 100 if regions else 1, "language": "en"}
        )
        candidates = [_Place.model_validate(found) for found in reply.get("results") or []]
        for candidate in candidates:
            if all(map(candidate.lies_in, regions)):
                return candidate
        elsewhere = elsewhere or candidates
    if elsewhere:
        labels = "; ".join(candidate.label for candidate in elsewhere[:5])
        raise ToolFailure(f"No such place was found in that region. Similar places: {labels}.")
    raise ToolFailure('No such place was found. Try a nearby town or city, written as "City, Country".')


def _conditions(values: dict[str, Any], units: dict[str, str], labels: dict[str, str]) -> str:
    parts = [_WMO_CODES.get(values.get("weather_code", -1))]
    parts += [
        f"{label} {values[field]} {units.get(field, '')}".strip()
        for field, label in labels.items()
        if values.get(field) is not None
    ]
    return ", ".join(filter(None, parts)) or "no data"


def _report(place: _Place, forecast: dict[str, Any]) -> str:
    now, daily = forecast["current"], forecast["daily"]
    lines = [
        f"Weather for {place.label}",
        f"Now ({now['time']} local time): {_conditions(now, forecast['current_units'], _CURRENT)}",
    ]
    for index, day in enumerate(daily["time"]):
        values = {field: series[index] for field, series in daily.items()}
        lines.append(
            f"{date.fromisoformat(day):%a} {day}: {_conditions(values, forecast['daily_units'], _DAILY)}"
        )
    return "\n".join([*lines, _ATTRIBUTION])


def spec(settings: Settings) -> ToolSpec:
    key = settings.weather_key.get_secret_value() if settings.weather_key else ""

    @tool
    async def get_weather(
        place: str,
        days: Annotated[int, Field(ge=1, le=16)] = 3,
        units: Literal["metric", "imperial"] = "metric",
    ) -> str:
        """Current weather and a daily forecast, from today, for a place such as "Paris, France"."""
        cite("Open-Meteo", "https://open-meteo.com/")
        try:
            async with aiohttp.ClientSession(trust_env=True) as session:
                found = await _locate(session, settings.geocoding_url, key, place)
                parameters = {
                    "latitude": found.latitude,
                    "longitude": found.longitude,
                    "current": ",".join(["weather_code", *_CURRENT]),
                    "daily": ",".join(["weather_code", *_DAILY]),
                    "timezone": "auto",
                    "forecast_days": days,
                    **(_IMPERIAL if units == "imperial" else {}),
                }
                return _report(found, await _get(session, settings.weather_url, key, parameters))
        except (ValueError, LookupError, TypeError, AttributeError):
            raise ToolFailure(_UNREADABLE) from None

    return ToolSpec(
        get_weather,
        sends_to="Open-Meteo",
        title="Checking the weather",
        describe=lambda call: f"Checking the weather in {brief(call['place'])}",
    )
