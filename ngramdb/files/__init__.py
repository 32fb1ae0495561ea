"""Finding, reading and safely writing files, whatever they hold."""
