package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/ogd/ogd/internal/testenv"
)

func TestPasswordsAreUsedAndNeverShown(t *testing.T) {
	t.Parallel()
	const right, wrong = "right-secret", "wrong-secret"
	kafka := testenv.FakeKafka(t, kfake.EnableSASL(), kfake.Superuser("SCRAM-SHA-512", "ogd", right))
	w := &world{t: t, kafka: kafka, redis: testenv.RealRedis(t, "--requirepass", right), name: "s", model: ballModel}
	login := func(kafkaPassword, redisPassword string) {
		w.group = fmt.Sprintf("g, sasl: {mechanism: scram-sha-512, username: ogd, password: %s}", kafkaPassword)
		w.redisURL = fmt.Sprintf("redis://:%s@%s", redisPassword, w.redis.Addr)
	}

	var shown strings.Builder
	for _, passwords := range [][2]string{{wrong, right}, {right, wrong}} {
		login(passwords[0], passwords[1])
		for _, command := range []string{"serve", "check"} {
			output := w.ogd(1, command)
			wantText(t, output, "password")
			shown.WriteString(output)
		}
	}
	login(right, right)
	in := w.start()
	in.ready()
	for _, path := range []string{"/v1/streams", "/metrics", "/readyz"} {
		_, body := in.get(path)
		shown.WriteString(body)
	}
	if text := shown.String() + in.log.String(); strings.Contains(text, "-secret") {
		t.Errorf("a password was shown:\n%s", text)
	}
}
