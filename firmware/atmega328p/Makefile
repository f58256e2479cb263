PORT ?= /dev/ttyACM0
# The bootloader's speed: 57600 on a Nano with the old one.
UPLOAD_BAUD ?= 115200
F_CPU ?= 16000000
OUT ?= ../../target/firmware

$(OUT)/dial.hex: $(OUT)/dial.elf
	avr-objcopy -O ihex -R .eeprom $< $@

$(OUT)/dial.elf: dial.c Makefile
	mkdir -p $(OUT)
	avr-gcc -mmcu=atmega328p -DF_CPU=$(F_CPU)UL -std=c11 -Os -Wall -Wextra -Werror -o $@ $<

.PHONY: flash
flash: $(OUT)/dial.hex
	avrdude -p atmega328p -c arduino -P $(PORT) -b $(UPLOAD_BAUD) -U flash:w:$<:i
