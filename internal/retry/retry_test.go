package retry

import (
	"context"
	"errors"
	"io"
	"testing"
	"testing/synctest"
	"time"
)

func TestPatienceRunsFromTheFirstFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began, attempts := time.Now(), 0
		err := Do(t.Context(), func() error {
			attempts++
			if attempts == 1 {
				time.Sleep(time.Minute)
			}
			return io.EOF
		}, func(_ error, failingFor time.Duration) bool { return failingFor < 5*time.Second })
		if over := time.Since(began) - 65*time.Second; !errors.Is(err, io.EOF) || over < 0 || over > longestPause || attempts > 20 {
			t.Errorf("got %v after %d attempts, %v past the patience", err, attempts, over)
		}
	})
}

func TestAnEndedContextKeepsTheLastError(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	err := Do(ctx, func() error { return io.EOF }, func(error, time.Duration) bool { return true })
	if !errors.Is(err, io.EOF) || !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
