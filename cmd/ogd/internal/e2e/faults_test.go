package e2e

import (
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/ogd/ogd/internal/testenv"
)

var (
	faultCount = flag.Int("faults", 30, "how many faults TestFaults injects")
	faultSeed  = flag.Uint64("seed", 1, "the seed of TestFaults")
)

// lossy is a listener whose server does its work, and then loses the reply
// along with the connection.
type lossy struct {
	net.Listener
	losses *atomic.Int32
}

func (l lossy) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	return lossyConn{conn, l.losses}, err
}

type lossyConn struct {
	net.Conn
	losses *atomic.Int32
}

func (c lossyConn) Write(p []byte) (int, error) {
	if c.losses.Load() > 0 && c.losses.Add(-1) >= 0 {
		c.Close()
	}
	return c.Conn.Write(p)
}

// lossyProxy forwards connections to a server, and returns its own address.
func lossyProxy(t *testing.T, server string, losses *atomic.Int32) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	pipe := func(to, from net.Conn) {
		_, _ = io.Copy(to, from)
		to.Close()
	}
	go func() {
		for {
			client, err := lossy{listener, losses}.Accept()
			if err != nil {
				return
			}
			if upstream, err := net.Dial("tcp", server); err != nil {
				client.Close()
			} else {
				go pipe(client, upstream)
				go pipe(upstream, client)
			}
		}
	}()
	return listener.Addr().String()
}

// storm injects faults into a group of processes while events flow.
type storm struct {
	*world
	dice                     *rand.Rand
	log                      *logBuffer
	processes                []*process
	kafkaLosses, redisLosses atomic.Int32
	sourceTopics             []string
	sendSome                 func() // sends a few events
	// shops is a second stream in the same processes, with a join.
	shops *shops
	// midSnapshot, if set, is called once, at an append to the state topic.
	midSnapshot atomic.Pointer[func()]
}

func (s *storm) pick() int { return s.dice.IntN(len(s.processes)) }

// flow sends events for about so long.
func (s *storm) flow(d time.Duration) {
	for end := time.Now().Add(d); time.Now().Before(end); time.Sleep(10 * time.Millisecond) {
		s.sendSome()
	}
}

// decision returns an event for one of a few keys that configure themselves to learn from outcomes.
func (s *storm) decision() *kgo.Record {
	keys := []struct{ rule, features string }{
		{"arms", ""}, {"arms", fmt.Sprintf(`,"features":{"x":%g}`, s.rng.NormFloat64())}, {"balance", ""}, {"bandit", ""},
	}
	i := s.rng.IntN(len(keys))
	value := fmt.Sprintf(`{"chosen":%d,"loss":%g%s}`, s.rng.IntN(3), s.rng.ExpFloat64(), keys[i].features)
	if keys[i].rule == "bandit" {
		value = fmt.Sprintf(`{"loss":%g}`, s.rng.NormFloat64())
	}
	switch s.rng.IntN(8) {
	case 0:
		value = fmt.Sprintf(`{"op":"configure","set":{"type":"simplex","lower":0.05},"rule":{"type":%q}}`, keys[i].rule)
	case 1, 2:
		value = fmt.Sprintf(`{"op":"decide"%s}`, keys[i].features)
	}
	return record(int32(i)%s.partitions, fmt.Sprint("options-", i), value)
}

var faults = []struct {
	name   string
	inject func(*storm)
}{
	{"kill -9", func(s *storm) {
		i := s.pick()
		s.processes[i].kill()
		s.processes[i] = s.spawn(s.log)
	}},
	{"pause past the session", func(s *storm) {
		p := s.processes[s.pick()]
		p.signal(syscall.SIGSTOP)
		s.flow(s.kafka.SessionTimeout * 3 / 2)
		p.signal(syscall.SIGCONT)
	}},
	{"join or leave", func(s *storm) {
		if len(s.processes) < 3 {
			s.processes = append(s.processes, s.spawn(s.log))
			return
		}
		i := s.pick()
		s.processes[i].leave()
		s.processes = slices.Delete(s.processes, i, i+1)
	}},
	{"lost Kafka replies", func(s *storm) { s.kafkaLosses.Store(1 + s.dice.Int32N(8)) }},
	{"lost Redis replies", func(s *storm) { s.redisLosses.Store(1 + s.dice.Int32N(8)) }},
	{"leader moves", func(s *storm) {
		if s.kafka.Fake != nil {
			s.kafka.Fake.ShufflePartitionLeaders()
		}
	}},
	{"Redis restart", func(s *storm) {
		s.redis.Save()
		s.redis.Stop()
		s.flow(time.Duration(s.dice.IntN(300)) * time.Millisecond)
		s.redis.Start()
	}},
	{"Redis rollback", func(s *storm) {
		s.redis.Stop()
		s.redis.Start()
	}},
	{"Redis flush", func(s *storm) { s.flushRedis() }},
	{"trim to the snapshots", (*storm).trimAndCompact},
	{"trim and flush", func(s *storm) {
		s.trimAndCompact()
		s.flushRedis()
	}},
	{"kill -9 in a snapshot", func(s *storm) {
		s.signalInSnapshot(syscall.SIGKILL, s.processes...)
		for i, p := range s.processes {
			p.kill()
			s.processes[i] = s.spawn(s.log)
		}
	}},
	{"pause in a snapshot", func(s *storm) {
		p := s.processes[s.pick()]
		s.signalInSnapshot(syscall.SIGSTOP, p)
		s.flow(s.kafka.SessionTimeout * 2)
		p.signal(syscall.SIGCONT)
	}},
}

func (s *storm) trimAndCompact() {
	// The test's own reads do not expect to lose a reply.
	s.kafkaLosses.Store(0)
	s.trimToSnapshots()
	s.shops.trimToSnapshots()
	if s.kafka.Fake != nil {
		s.kafka.Fake.Compact()
	}
}

// signalInSnapshot signals processes just before an append to the state topic lands.
// If it sees none soon, as on a real cluster, it signals them anyway.
func (s *storm) signalInSnapshot(signal syscall.Signal, processes ...*process) {
	processes = slices.Clone(processes)
	send := sync.OnceFunc(func() {
		for _, p := range processes {
			p.signal(signal)
		}
	})
	s.midSnapshot.Store(&send)
	for began := time.Now(); s.midSnapshot.Load() != nil && time.Since(began) < 2*time.Second; {
		s.flow(20 * time.Millisecond)
	}
	send()
}

// awaitProgress keeps the faults from all landing on a group that is down.
func (s *storm) awaitProgress() {
	before := s.ends(s.points())
	for began := time.Now(); slices.Equal(before, s.ends(s.points())); s.flow(50 * time.Millisecond) {
		if time.Since(began) > patience {
			s.t.Fatal("no point has been published since the last fault")
		}
		if time.Since(began) > 3*s.kafka.SessionTimeout {
			s.expelDead()
		}
	}
}

// expelDead does for kfake what a broker does by itself. kfake starts no session
// timer for a member that dies while its join is pending, and so leaves it its
// partitions for good. It does not say which that is, so all must join again.
func (s *storm) expelDead() {
	if s.kafka.Fake == nil {
		return
	}
	if group := s.kafka.Fake.GroupInfo(s.group); group != nil && len(group.Members) > len(s.processes) {
		s.t.Logf("kfake has kept %d members for %d processes", len(group.Members), len(s.processes))
		leave := kmsg.LeaveGroupRequest{Group: s.group}
		for _, member := range group.Members {
			leave.Members = append(leave.Members, kmsg.LeaveGroupRequestMember{MemberID: member.MemberID})
		}
		_, err := leave.RequestWith(s.timeout(), s.client)
		s.must(err)
	}
}

func TestFaults(t *testing.T) {
	t.Parallel()
	t.Logf("seed %d", *faultSeed)
	s := &storm{dice: rand.New(rand.NewPCG(*faultSeed, 0))}
	kafka := testenv.Kafka(t)
	if kafka.Fake != nil {
		kafka = testenv.FakeKafka(t, kfake.NumBrokers(3), kfake.ListenFn(func(network, address string) (net.Listener, error) {
			listener, err := net.Listen(network, address)
			return lossy{listener, &s.kafkaLosses}, err
		}))
	}
	s.world = worldOn(t, kafka, testenv.RealRedis(t), "stormy", 4)
	s.client = s.newClient(kgo.RetryBackoffFn(func(int) time.Duration { return 10 * time.Millisecond }))
	s.redisURL, s.log = "redis://"+lossyProxy(t, s.redis.Addr, &s.redisLosses), s.newLog()
	s.sourceTopics = s.withSources("sales", "returns")
	for _, topic := range s.sourceTopics {
		s.createTopic(topic, nil)
	}
	s.shops = newShops(worldOn(t, kafka, s.redis, "shops", 3))
	s.shops.client = s.client
	s.sendSome = func() {
		s.send(append(s.traffic(1+s.rng.IntN(12), 300), s.decision(), s.decision())...)
		s.produce(s.sourceTopics[s.rng.IntN(len(s.sourceTopics))], s.sourceTraffic(1+s.rng.IntN(6))...)
		s.shops.live(2)
		s.shops.flush(s.shops.impressions, s.shops.clicks)
	}
	s.otherStreams = fmt.Sprintf(", {name: %s, model: %s, sources: %s%s}", s.shops.name, s.shops.model, s.shops.sources, often)
	s.settings = often
	s.createStateTopic("4096")
	// The test compares all points, so compaction must leave those topics alone.
	s.createTopic(s.points(), nil)
	s.shops.createTopic(s.shops.points(), nil)
	if kafka.Fake != nil {
		s.onStateAppend(func() {
			if signal := s.midSnapshot.Swap(nil); signal != nil {
				(*signal)()
			}
		})
	}
	s.processes = []*process{s.spawn(s.log), s.spawn(s.log)}
	s.awaitProgress()

	injected := map[string]int{}
	for n := range *faultCount {
		fault := faults[s.dice.IntN(len(faults))]
		fault.inject(s)
		injected[fault.name]++
		if s.flow(time.Duration(20+s.dice.IntN(300)) * time.Millisecond); n%2 == 1 {
			s.awaitProgress()
		}
	}
	s.kafkaLosses.Store(0)
	s.flow(3 * s.kafka.SessionTimeout)
	s.expelDead()
	answerable := slices.Concat(s.answerable(s.sourceTopics[0]), s.answerable(s.sourceTopics[1]))
	s.wantAnswered(answerable)
	s.shops.close()
	s.shops.wantExactlyOnce()
	// A forwarder that was paused may still append, so the input is read once all have left.
	for _, p := range s.processes {
		p.terminate()
	}
	input := slices.Concat(s.read(s.input())...)

	calm := worldOn(t, kafka, testenv.RealRedis(t), "calm", 4)
	calm.send(input...)
	calm.spawn(calm.newLog())
	calm.caughtUp()
	s.wantTrace(s.published(), calm.published())
	t.Logf("the join learnt %d pairs and %d defaults", s.shops.want.Joined, s.shops.want.Defaulted)
	t.Logf("%d input records, with those of %d source records, through these faults: %v", len(input), len(answerable), injected)
}
