"""A child process that finds models in genai-prices' bundled list. It fetches nothing.

The whole list takes 6 MB for good, or 75 MB while Python compiles it. So only this process loads it, and
hands the few entries that are wanted to the bot.
"""

import json
import pickle
import sys
from dataclasses import replace

from genai_prices import Usage, calc_price
from genai_prices.types import Provider


def find(model: str, provider: str, url: str) -> Provider | None:
    """The provider with just that model."""
    usage = Usage(input_tokens=1, output_tokens=1)
    try:
        if provider:
            found = calc_price(usage, model, provider_id=provider)
        else:
            found = calc_price(usage, model, provider_api_url=url)
    except LookupError:
        return None
    if found.model_price.input_mtok is None:  # the list has such entries for free and unpriced models alike
        return None
    return replace(found.provider, models=[found.model], extractors=None)


if __name__ == "__main__":
    pickle.dump([find(*wanted) for wanted in json.load(sys.stdin)], sys.stdout.buffer)
