// A dial for swarmfloor on an ATmega328P (Arduino Uno or Nano): reads a potentiometer on ADC0 and
// sends `S:<0 to 1023>\n` at 9600 baud, 8N1, fifty times a second.

#include <avr/interrupt.h>
#include <avr/io.h>
#include <avr/sleep.h>
#include <stdint.h>
#include <stdlib.h>

#define BAUD_RATE 9600UL
#define LINES_PER_SECOND 50UL
#define TIMER_PRESCALER 64UL
// Averaging steadies the last bit, and 16 sums of 10 bits fit in 16.
#define SAMPLES 16U

// The timer's only job is to end the sleep.
EMPTY_INTERRUPT(TIMER1_COMPA_vect)

static void start_uart(void) {
  UBRR0 = (F_CPU + 8 * BAUD_RATE) / (16 * BAUD_RATE) - 1;
  UCSR0A = 0;  // A bootloader may have left double speed on.
  UCSR0B = _BV(TXEN0);
  UCSR0C = _BV(UCSZ01) | _BV(UCSZ00);
}

static void start_adc(void) {
  // ADC0 against AVcc, which also feeds the potentiometer, so the supply's level cancels out.
  ADMUX = _BV(REFS0);
  DIDR0 = _BV(ADC0D);
  // The clock divided by 128, since all ten bits need 50 to 200 kHz.
  ADCSRA = _BV(ADEN) | _BV(ADPS2) | _BV(ADPS1) | _BV(ADPS0);
}

static void start_timer(void) {
  TCCR1A = 0;
  TCCR1B = _BV(WGM12) | _BV(CS11) | _BV(CS10);
  OCR1A = F_CPU / TIMER_PRESCALER / LINES_PER_SECOND - 1;
  TIMSK1 = _BV(OCIE1A);
}

static uint16_t read_dial(void) {
  uint16_t sum = 0;
  for (uint8_t sample = 0; sample < SAMPLES; ++sample) {
    ADCSRA |= _BV(ADSC);
    loop_until_bit_is_clear(ADCSRA, ADSC);
    sum += ADC;
  }
  return (sum + SAMPLES / 2) / SAMPLES;
}

static void send(const char* text) {
  for (; *text != '\0'; ++text) {
    loop_until_bit_is_set(UCSR0A, UDRE0);
    UDR0 = (uint8_t)*text;
  }
}

int main(void) {
  start_uart();
  start_adc();
  start_timer();
  set_sleep_mode(SLEEP_MODE_IDLE);
  sei();
  for (;;) {
    char digits[sizeof "1023"];
    utoa(read_dial(), digits, 10);
    send("S:");
    send(digits);
    send("\n");
    sleep_mode();
  }
}
