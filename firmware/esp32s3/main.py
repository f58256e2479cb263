"""A dial for swarmfloor on an ESP32-S3: an access point that sends 0 to 4095 over UDP."""

import socket
from time import sleep_ms, ticks_diff, ticks_ms  # type: ignore[attr-defined]

import config
import machine
import network

PERIOD_MS: int = 10
# The converter is noisy, so each reading is a median.
SAMPLES: int = 9


def start_access_point() -> network.WLAN:
    if not 8 <= len(config.PASSWORD) <= 63:
        raise ValueError("set PASSWORD in config.py to between 8 and 63 characters")
    radio = network.WLAN(network.WLAN.IF_AP)
    radio.active(True)
    radio.config(ssid=config.NETWORK_NAME, key=config.PASSWORD, security=network.WLAN.SEC_WPA2)
    return radio


def read_dial(dial: machine.ADC) -> int:
    samples = sorted(dial.read_u16() for _ in range(SAMPLES))
    return samples[SAMPLES // 2] >> 4


def main() -> None:
    radio = start_access_point()
    dial = machine.ADC(machine.Pin(config.DIAL_PIN), atten=machine.ADC.ATTN_11DB)
    target = socket.getaddrinfo(config.TARGET, config.PORT)[0][-1]
    sender = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    while True:
        began = ticks_ms()
        reading = str(read_dial(dial))
        # The same numbers go down the cable, for `--serial PORT --baud 115200`.
        print(reading)
        if radio.isconnected():
            try:
                sender.sendto(reading.encode(), target)
            except OSError:
                # The computer is joining or leaving, and the next reading will do.
                pass
        sleep_ms(max(0, PERIOD_MS - ticks_diff(ticks_ms(), began)))


if __name__ == "__main__":
    main()
