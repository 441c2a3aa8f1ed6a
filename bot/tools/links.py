def find_links(text: str) -> set[str]:
    raise NotImplementedError
