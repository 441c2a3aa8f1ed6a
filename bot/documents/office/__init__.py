"""Word, Excel and PowerPoint files, read from their XML."""
