"""Work that runs on threads of its own."""
