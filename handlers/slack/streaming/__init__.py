"""An answer on its way into a thread, while the model still writes it."""
