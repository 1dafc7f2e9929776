package main

import (
	"errors"
	"fmt"
	"strconv"
	"time"
)

// positive is a number whose flag refuses zero, which the library would take to mean "not given".
type positive int

func (p *positive) UnmarshalText(text []byte) error {
	number, err := strconv.Atoi(string(text))
	if err != nil || number < 1 {
		return fmt.Errorf("give a whole number from 1 up, not %q", text)
	}
	*p = positive(number)
	return nil
}

// span is a positive duration, such as 90s or 10m.
type span time.Duration

func (s *span) UnmarshalText(text []byte) error {
	duration, err := time.ParseDuration(string(text))
	if err != nil || duration <= 0 {
		return errors.New("give a time with its unit, such as 90s, 10m or 2h")
	}
	*s = span(duration)
	return nil
}

// amount is a real number whose flag refuses zero, which the library would take to mean "not given".
type amount float64

func (a *amount) UnmarshalText(text []byte) error {
	number, err := strconv.ParseFloat(string(text), 64)
	if err != nil || !(number > 0) {
		return fmt.Errorf("give a number above 0, not %q", text)
	}
	*a = amount(number)
	return nil
}
