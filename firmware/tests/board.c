// board FIRMWARE.elf MILLIVOLTS...
//
// An ATmega328P under simavr, at 16 MHz and 5 V. Each voltage stands on ADC0 for a simulated fifth
// of a second. The UART's bytes go to stdout, and its settings to stderr.

#include <avr_adc.h>
#include <avr_uart.h>
#include <sim_avr.h>
#include <sim_elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { HERTZ = 16000000, SUPPLY_MILLIVOLTS = 5000 };
enum { UCSR0A = 0xc0, UCSR0C = 0xc2, UBRR0L = 0xc4, UBRR0H = 0xc5, U2X0 = 1 << 1 };

static int wire;
static uint32_t last_byte;

static void transmit(avr_irq_t* irq, uint32_t value, void* context) {
  (void)irq, (void)context;
  const uint8_t byte = (uint8_t)value;
  last_byte = value;
  if (write(wire, &byte, 1) != 1) exit(EXIT_FAILURE);
}

// Runs to the end of the first line after `cycle`, so that a voltage never changes in a reading.
static void run_past(avr_t* avr, avr_cycle_count_t cycle) {
  while (avr->cycle < cycle || last_byte != '\n') {
    if (avr->cycle < cycle) last_byte = 0;
    const int state = avr_run(avr);
    if (state == cpu_Done || state == cpu_Crashed || avr->cycle > cycle + HERTZ) exit(EXIT_FAILURE);
  }
}

int main(int count, char** arguments) {
  // simavr talks on stdout, which must carry the UART alone.
  wire = dup(STDOUT_FILENO);
  if (!freopen("/dev/null", "w", stdout)) return EXIT_FAILURE;

  static elf_firmware_t firmware;
  avr_t* avr = avr_make_mcu_by_name("atmega328p");
  if (count < 3 || !avr || elf_read_firmware(arguments[1], &firmware) != 0) return EXIT_FAILURE;
  avr_init(avr);
  avr_load_firmware(avr, &firmware);
  avr->frequency = HERTZ;
  avr->vcc = avr->avcc = SUPPLY_MILLIVOLTS;

  uint32_t no_console = 0;
  avr_ioctl(avr, AVR_IOCTL_UART_SET_FLAGS('0'), &no_console);
  avr_irq_t* uart = avr_io_getirq(avr, AVR_IOCTL_UART_GETIRQ('0'), UART_IRQ_OUTPUT);
  avr_irq_register_notify(uart, transmit, NULL);
  avr_irq_t* pin = avr_io_getirq(avr, AVR_IOCTL_ADC_GETIRQ, ADC_IRQ_ADC0);
  for (int index = 2; index < count; ++index) {
    avr_raise_irq(pin, (uint32_t)atoi(arguments[index]));
    run_past(avr, (avr_cycle_count_t)(index - 1) * HERTZ / 5);
  }

  const int divisor = (avr->data[UBRR0H] << 8 | avr->data[UBRR0L]) + 1;
  const int baud = HERTZ / (avr->data[UCSR0A] & U2X0 ? 8 : 16) / divisor;
  fprintf(stderr, "%d %d\n", baud, avr->data[UCSR0C]);
  return EXIT_SUCCESS;
}
