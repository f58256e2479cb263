"""The dial's settings. Choose a password before copying this to the board."""

NETWORK_NAME: str = "swarmfloor-dial"
# 8 to 63 characters. The protocol has no authentication, so this is what keeps others out.
PASSWORD: str = ""
# The board is 192.168.4.1, and gives this address to the first computer that joins.
TARGET: str = "192.168.4.2"
PORT: int = 8888
# One of GPIO 1 to 10: the other converter is shared with the radio.
DIAL_PIN: int = 4
