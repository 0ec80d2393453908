"""What only the recipes use: corpora, acoustic scores and reports."""
