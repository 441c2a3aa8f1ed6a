"""SQL over CSV files and workbooks. The bot uses `client`, `names` and `results`; the child runs the rest."""
