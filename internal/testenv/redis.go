package testenv

import (
	"context"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/redis/go-redis/v9"
)

// RedisServer is a Redis for one test.
type RedisServer struct {
	// Addr is the server's host and port, which a restart keeps.
	Addr string
	// URL is Addr as a Redis URL.
	URL string
	// Client is connected to the server, with no password.
	Client *redis.Client

	t       testing.TB
	command []string // empty for miniredis
	dir     string
	process *exec.Cmd
}

// Redis starts redis-server if it is on PATH, and otherwise miniredis. With
// arguments for the server, or under CI, it is RealRedis.
func Redis(t testing.TB, args ...string) *RedisServer {
	t.Helper()
	if _, err := exec.LookPath("redis-server"); err == nil || len(args) > 0 || os.Getenv("CI") != "" {
		return RealRedis(t, args...)
	}
	return newRedisServer(t, miniredis.RunT(t).Addr())
}

// RealRedis starts redis-server with extra arguments, such as "--maxmemory",
// "1mb". It writes to disk only on Save, and stops when the test ends.
func RealRedis(t testing.TB, args ...string) *RedisServer {
	t.Helper()
	program := Program(t, "redis-server")
	r := newRedisServer(t, FreeAddr(t))
	host, port, _ := net.SplitHostPort(r.Addr)
	r.dir = t.TempDir()
	r.command = append([]string{program, "--bind", host, "--port", port, "--dir", r.dir, "--save", "", "--logfile", "log"}, args...)
	t.Cleanup(r.Stop)
	r.Start()
	return r
}

func newRedisServer(t testing.TB, addr string) *RedisServer {
	client := redis.NewClient(&redis.Options{Addr: addr})
	t.Cleanup(func() { client.Close() })
	return &RedisServer{Addr: addr, URL: "redis://" + addr, Client: client, t: t}
}

// Start starts a stopped server from its last Save, and waits until it answers.
func (r *RedisServer) Start() {
	r.t.Helper()
	r.needReal()
	r.process = exec.Command(r.command[0], r.command[1:]...)
	if err := r.process.Start(); err != nil {
		r.t.Fatal(err)
	}
	for deadline := time.Now().Add(20 * time.Second); !r.answers(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			log, _ := os.ReadFile(filepath.Join(r.dir, "log"))
			r.t.Fatalf("redis-server did not start:\n%s", log)
		}
	}
}

// answers counts a demand for a password as an answer. It does not use Client,
// which backs off after failed connections.
func (r *RedisServer) answers() bool {
	conn, err := net.Dial("tcp", r.Addr)
	if err != nil {
		return false
	}
	defer conn.Close()
	reply := make([]byte, 64)
	_, _ = conn.Write([]byte("PING\r\n"))
	n, _ := conn.Read(reply)
	return n > 0 && !strings.HasPrefix(string(reply), "-LOADING")
}

// Stop kills the server, which loses all that came after its last Save.
func (r *RedisServer) Stop() {
	r.t.Helper()
	r.needReal()
	if r.process != nil {
		_ = r.process.Process.Kill()
		_ = r.process.Wait()
		r.process = nil
	}
}

// Save writes the dump that the next Start loads.
func (r *RedisServer) Save() {
	r.t.Helper()
	r.needReal()
	if err := r.Client.Save(context.Background()).Err(); err != nil {
		r.t.Fatalf("saving Redis: %v", err)
	}
}

func (r *RedisServer) needReal() {
	r.t.Helper()
	if len(r.command) == 0 {
		r.t.Skip("this test needs redis-server on PATH")
	}
}

// handedOut holds the addresses that FreeAddr has given. The kernel offers a port
// again until its server has bound it, and two tests would then share one Redis.
var handedOut sync.Map

// FreeAddr returns a loopback address on which nothing listens.
func FreeAddr(t testing.TB) string {
	t.Helper()
	for {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		addr := listener.Addr().String()
		listener.Close()
		if _, taken := handedOut.LoadOrStore(addr, true); !taken {
			return addr
		}
	}
}
