"""Results as people and programs see them: tables, concordance lines, fonts and notebooks."""
