package e2e

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"syscall"

	"github.com/ogd/ogd/cmd/ogd/internal/service"
	"github.com/ogd/ogd/cmd/ogd/internal/state"
	"github.com/ogd/ogd/internal/checkpoint"
	"github.com/ogd/ogd/internal/testenv"
	"github.com/ogd/ogd/store"
)

// instance is the service, running inside the test.
type instance struct {
	*service.Service
	w      *world
	log    *logBuffer
	cancel context.CancelFunc
}

func (w *world) start() *instance {
	w.t.Helper()
	ctx, cancel := context.WithCancel(context.Background())
	in := &instance{w: w, log: w.newLog(), cancel: cancel}
	var err error
	in.Service, err = service.Start(ctx, w.config(), slog.New(slog.NewTextHandler(in.log, nil)))
	w.must(err)
	w.t.Cleanup(func() {
		cancel()
		_ = in.Wait() // a test that cares has asked
	})
	return in
}

func (in *instance) stop() {
	in.w.t.Helper()
	in.cancel()
	in.w.must(in.Wait())
}

// run serves the input that there is, and stops.
func (w *world) run() {
	w.t.Helper()
	in := w.start()
	in.ready()
	w.caughtUp()
	in.stop()
}

func (in *instance) get(path string) (status int, body string) {
	in.w.t.Helper()
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := client.Get(in.URL() + path)
	in.w.must(err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	in.w.must(err)
	return response.StatusCode, string(text)
}

func (in *instance) ready() { in.awaitReadiness(http.StatusOK) }

func (in *instance) awaitReadiness(want int) {
	in.w.t.Helper()
	in.w.eventually(func() error {
		if status, body := in.get("/readyz"); status != want {
			return fmt.Errorf("/readyz gives %d: %s", status, body)
		}
		return nil
	})
}

// metric sums the samples of a name whose labels hold the given text.
func (in *instance) metric(name, labels string) (sum float64) {
	_, text := in.get("/metrics")
	for _, match := range regexp.MustCompile(`(?m)^`+name+`(\{.*\})? (\S+)$`).FindAllStringSubmatch(text, -1) {
		if value, _ := strconv.ParseFloat(match[2], 64); strings.Contains(match[1], labels) {
			sum += value
		}
	}
	return sum
}

// logged waits until the log has a text so many times.
func (in *instance) logged(text string, times int) {
	in.w.t.Helper()
	in.w.eventually(func() error {
		if strings.Count(in.log.String(), text) < times {
			return fmt.Errorf("the log lacks %q", text)
		}
		return nil
	})
}

func (w *world) checkpoint(partition int) (c *checkpoint.Checkpoint, stopped string) {
	fields := w.redis.Client.HMGet(w.t.Context(), w.hash(partition), "position", "models", "stopped").Val()
	if len(fields) == 0 {
		return nil, ""
	}
	position, _ := fields[0].(string)
	models, _ := fields[1].(string)
	stopped, _ = fields[2].(string)
	c, _ = checkpoint.Read(store.Head{Position: []byte(position), Models: []byte(models)})
	return c, stopped
}

// wantStopped waits for a partition to stop with a message that has these parts.
func (w *world) wantStopped(partition int, parts ...string) {
	w.t.Helper()
	w.eventually(func() error {
		_, stopped := w.checkpoint(partition)
		for _, part := range parts {
			if !strings.Contains(stopped, part) {
				return fmt.Errorf("partition %d has not stopped with %q: %q", partition, part, stopped)
			}
		}
		return nil
	})
}

// tool returns the state commands, and what they report.
func (w *world) tool() (*state.Tool, *logBuffer) {
	w.t.Helper()
	cfg, report := w.config(), w.newLog()
	clients, err := service.Connect(cfg, nil)
	w.must(err)
	w.t.Cleanup(clients.Close)
	return &state.Tool{
		Stream: cfg.Streams[streamIndex], Stored: clients.Store.Stream(w.name),
		Kafka: clients.Kafka, KafkaConfig: cfg.Kafka, Report: report,
	}, report
}

func (w *world) resume() string {
	w.t.Helper()
	tool, report := w.tool()
	w.must(tool.Resume(w.timeout(), nil))
	return report.String()
}

// command is the real program, with the world's config.
func (w *world) command(args ...string) *exec.Cmd {
	return exec.Command(testenv.Ogd(w.t), append(args, "--config", w.configFile())...)
}

// ogd runs a command to its end.
func (w *world) ogd(wantStatus int, args ...string) string {
	w.t.Helper()
	cmd := w.command(args...)
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != wantStatus {
		w.t.Fatalf("ogd %v: %v, want status %d:\n%s", args, err, wantStatus, output)
	}
	return string(output)
}

// process is `ogd serve`.
type process struct {
	w   *world
	cmd *exec.Cmd
}

func (w *world) spawn(log io.Writer) *process {
	w.t.Helper()
	p := &process{w, w.command("serve")}
	p.cmd.Stderr = log
	w.must(p.cmd.Start())
	w.t.Cleanup(p.kill)
	return p
}

func (p *process) signal(s syscall.Signal) { _ = p.cmd.Process.Signal(s) }

func (p *process) kill() {
	p.signal(syscall.SIGKILL)
	_ = p.cmd.Wait()
}

// leave is terminate for a process that may be too new to have its signal handler.
func (p *process) leave() {
	p.w.t.Helper()
	p.signal(syscall.SIGTERM)
	if err := p.cmd.Wait(); p.cmd.ProcessState.Sys().(syscall.WaitStatus).Signal() != syscall.SIGTERM {
		p.w.must(err)
	}
}

func (p *process) terminate() {
	p.w.t.Helper()
	p.signal(syscall.SIGTERM)
	p.w.must(p.cmd.Wait())
}
