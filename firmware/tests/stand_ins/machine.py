"""Stands in for the ESP32-S3's pin and converter."""

# The 16-bit samples still to be read. The firmware ends when they run out.
samples: list[int] = []


class Pin:
    def __init__(self, number: int) -> None:
        self.number = number


class ADC:
    ATTN_11DB: int = 3

    def __init__(self, pin: Pin, *, atten: int) -> None:
        assert 1 <= pin.number <= 10, "only ADC1 works while the radio is on"
        assert atten == self.ATTN_11DB, "with less attenuation the dial tops out early"

    def read_u16(self) -> int:
        if not samples:
            raise SystemExit
        return samples.pop(0)
