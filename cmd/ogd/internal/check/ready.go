package check

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/ogd/ogd/cmd/ogd/internal/service"
)

// Ready asks the instance that listens on an address of this machine whether it is ready.
func Ready(ctx context.Context, listen string) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, service.LocalURL(listen)+"/readyz", nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return fmt.Errorf("no instance answers at http.listen; is ogd serve running on this machine? %w", err)
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusOK {
		return nil
	}
	why, _ := io.ReadAll(io.LimitReader(response.Body, 4096))
	return fmt.Errorf("not ready: %s", strings.TrimSpace(string(why)))
}
