"""Erasing: what a forget or an edit reaches, and how it is finished."""
