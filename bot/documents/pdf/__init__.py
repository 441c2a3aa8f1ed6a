"""PDF. PDFium finds the letters and where they lie; the modules here make lines and tables of them."""
