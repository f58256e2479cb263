"""Stands in for the ESP32-S3's radio."""


class WLAN:
    IF_AP: int = 1
    SEC_WPA2: int = 3

    def __init__(self, interface: int) -> None:
        assert interface == self.IF_AP
        self.is_active = False
        self.is_secured = False
        self.asked = 0

    def active(self, is_active: bool) -> None:
        self.is_active = is_active

    def config(self, *, ssid: str, key: str, security: int) -> None:
        self.is_secured = bool(ssid) and len(key) >= 8 and security == self.SEC_WPA2

    def isconnected(self) -> bool:
        """A computer joins after the first reading."""
        assert self.is_active and self.is_secured
        self.asked += 1
        return self.asked > 1
