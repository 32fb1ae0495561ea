"""What every job needs: calls and their threads, notes, limits, arrays and files."""
