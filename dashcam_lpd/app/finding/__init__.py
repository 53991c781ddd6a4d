"""Finding a vehicle on a card, and handing over its evidence."""
