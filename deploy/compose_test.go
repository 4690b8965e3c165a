// Package deploy_test checks that the deployment files agree with each other
// and with the program, as far as that can be done without a container engine.
package deploy_test

import (
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/ogd/ogd/internal/config"
	"github.com/ogd/ogd/internal/testenv"
)

const composeFile = "../docker-compose.yml"

type compose struct {
	Services map[string]container
	Volumes  map[string]any
}

// container is a service of the compose file.
type container struct {
	Image       string
	Command     []string
	Environment map[string]string
	Ports       []string
	Volumes     []string
	DependsOn   map[string]struct{ Condition string } `yaml:"depends_on"`
	Healthcheck struct{ Test []string }
}

// mounted returns the file of the repository that the container sees at target.
func (c container) mounted(t *testing.T, target string) string {
	t.Helper()
	for _, volume := range c.Volumes {
		parts := strings.Split(volume, ":")
		if rest, ok := strings.CutPrefix(target, parts[1]); ok && strings.HasPrefix(volume, "./") {
			return filepath.Join("..", parts[0], rest)
		}
	}
	t.Fatalf("nothing is mounted at %s", target)
	return ""
}

func (c container) configFile(t *testing.T) string {
	t.Helper()
	return c.mounted(t, c.Command[slices.Index(c.Command, "--config")+1])
}

func (c container) publishes(port string) bool {
	return slices.Contains(c.Ports, "127.0.0.1:"+port+":"+port)
}

func readFile(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func readYAML[T any](t *testing.T, name string) (value T) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(readFile(t, name)), &value); err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return value
}

func loadConfig(t *testing.T, name string) *config.Config {
	t.Helper()
	cfg, err := config.Load(name)
	if err != nil {
		t.Fatal(err)
	}
	return cfg
}

// run returns the output of a command that must succeed.
func run(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %v\n%s", cmd, err, output)
	}
	return string(output)
}

func portOf(address string) string { return address[strings.LastIndex(address, ":")+1:] }

func TestComposeAcceptsTheFile(t *testing.T) {
	if warnings := run(t, exec.Command(testenv.Program(t, "docker-compose"), "-f", composeFile, "config", "--quiet")); warnings != "" {
		t.Error(warnings)
	}
}

func TestEveryServiceIsPinnedPrivateAndOrdered(t *testing.T) {
	file := readYAML[compose](t, composeFile)
	pinned := regexp.MustCompile(`:v?\d+\.\d+\.\d+(-\w+)?$`)
	for name, c := range file.Services {
		if c.Image != "" && (!pinned.MatchString(c.Image) || c.Healthcheck.Test == nil) {
			t.Errorf("%s needs a full version and a health check", c.Image)
		}
		for _, port := range c.Ports {
			if !strings.HasPrefix(port, "127.0.0.1:") {
				t.Errorf("%s publishes %s beyond loopback", name, port)
			}
		}
		for other, dependency := range c.DependsOn {
			if _, ok := file.Services[other]; !ok || dependency.Condition != "service_healthy" {
				t.Errorf("%s does not wait for a healthy %s", name, other)
			}
		}
		for _, volume := range c.Volumes {
			source, _, _ := strings.Cut(volume, ":")
			_, named := file.Volumes[source]
			if _, err := os.Stat(filepath.Join("..", source)); !named && err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
	}
	if len(file.Services["proxy"].DependsOn) > 0 {
		t.Error("the proxy waits, so a stopped partition would hide the page that explains it")
	}
	if ports := file.Services["ogd"].Ports; len(ports) > 0 {
		t.Errorf("ogd publishes %v, which a second instance could not", ports)
	}
}

func TestKafkaAndRedisKeepTheirData(t *testing.T) {
	services := readYAML[compose](t, composeFile).Services
	if kafka := services["kafka"]; !slices.Contains(kafka.Volumes, "kafka:"+kafka.Environment["KAFKA_LOG_DIRS"]) {
		t.Errorf("Kafka's log is outside its volumes %v", kafka.Volumes)
	}
	redis := services["redis"]
	if !slices.Contains(redis.Volumes, "redis:/data") {
		t.Errorf("Redis's file is outside its volumes %v", redis.Volumes)
	}
	for _, setting := range []string{"--appendonly yes", "--maxmemory-policy noeviction"} {
		if !strings.Contains(strings.Join(redis.Command, " "), setting) {
			t.Errorf("Redis runs without %s", setting)
		}
	}
}

// checkListener fails unless a client that dials address is sent back to it.
func checkListener(t *testing.T, kafka container, address string) {
	t.Helper()
	listeners := strings.Split(kafka.Environment["KAFKA_LISTENERS"], ",")
	for advertised := range strings.SplitSeq(kafka.Environment["KAFKA_ADVERTISED_LISTENERS"], ",") {
		if name, ok := strings.CutSuffix(advertised, "://"+address); ok && slices.Contains(listeners, name+"://:"+portOf(address)) {
			return
		}
	}
	t.Errorf("no listener of Kafka is advertised as %s", address)
}

func TestTheHostReachesTheServers(t *testing.T) {
	services := readYAML[compose](t, composeFile).Services
	cfg := loadConfig(t, services["ogd"].configFile(t))
	checkListener(t, services["kafka"], cfg.Kafka.Brokers[0])
	redis, _ := cfg.Redis.PlainAddress()
	for name, address := range map[string]string{"kafka": cfg.Kafka.Brokers[0], "redis": redis, "proxy": cfg.HTTP.Listen} {
		if !strings.HasPrefix(address, "127.0.0.1:") || !services[name].publishes(portOf(address)) {
			t.Errorf("%s is not published at %s", name, address)
		}
	}
	if cfg.HTTP.Public {
		t.Error("outside compose, the config opens the keys to the network")
	}
}

func TestTheContainersReachEachOther(t *testing.T) {
	services := readYAML[compose](t, composeFile).Services
	for name, value := range services["ogd"].Environment {
		t.Setenv(name, value)
	}
	cfg := loadConfig(t, services["ogd"].configFile(t))
	port := portOf(cfg.HTTP.Listen)

	checkListener(t, services["kafka"], cfg.Kafka.Brokers[0])
	if redis, _ := cfg.Redis.PlainAddress(); redis != "redis:6379" || !strings.HasPrefix(cfg.Kafka.Brokers[0], "kafka:") {
		t.Errorf("ogd dials %s and %v, not the other containers", redis, cfg.Kafka.Brokers)
	}
	if cfg.HTTP.Listen != "0.0.0.0:"+port || !cfg.HTTP.Public {
		t.Errorf("other containers cannot read the dashboard: %+v", cfg.HTTP)
	}
	if !strings.Contains(readFile(t, services["proxy"].mounted(t, "/etc/caddy/Caddyfile")), "reverse_proxy ogd:"+port) {
		t.Errorf("the proxy does not pass requests to ogd:%s", port)
	}

	prometheus := readYAML[struct {
		Jobs []struct {
			DNS []struct {
				Names      []string
				Type, Port string
			} `yaml:"dns_sd_configs"`
		} `yaml:"scrape_configs"`
	}](t, services["prometheus"].mounted(t, "/etc/prometheus/prometheus.yml"))
	if dns := prometheus.Jobs[0].DNS[0]; !slices.Equal(dns.Names, []string{"ogd"}) || dns.Type != "A" || dns.Port != port {
		t.Errorf("Prometheus looks for %+v, not each address of ogd at port %s", dns, port)
	}
}

func TestGrafanaFindsItsDashboardAndData(t *testing.T) {
	services := readYAML[compose](t, composeFile).Services
	grafana := services["grafana"]
	home := grafana.Environment["GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH"]

	providers := readYAML[struct {
		Providers []struct{ Options struct{ Path string } }
	}](t, grafana.mounted(t, "/etc/grafana/provisioning/dashboards/ogd.yml")).Providers
	if providers[0].Options.Path != path.Dir(home) {
		t.Errorf("dashboards are read from %s, but ours is %s", providers[0].Options.Path, home)
	}
	source := readYAML[struct {
		Datasources []struct{ UID, URL string }
	}](t, grafana.mounted(t, "/etc/grafana/provisioning/datasources/ogd.yml")).Datasources[0]
	if port, ok := strings.CutPrefix(source.URL, "http://prometheus:"); !ok || !services["prometheus"].publishes(port) {
		t.Errorf("Prometheus is not at %s", source.URL)
	}
	for _, panel := range readYAML[dashboard](t, grafana.mounted(t, home)).Panels {
		if len(panel.Targets) > 0 && panel.Datasource.UID != source.UID {
			t.Errorf("panel %q reads from %q, not %q", panel.Title, panel.Datasource.UID, source.UID)
		}
	}
}

func TestTheImageGetsEveryPackage(t *testing.T) {
	const module = "github.com/ogd/ogd/"
	rules := strings.Split(readFile(t, "../.dockerignore"), "\n")
	for pkg := range strings.FieldsSeq(run(t, exec.Command("go", "list", "-deps", module+"cmd/ogd"))) {
		if dir, ours := strings.CutPrefix(pkg, module); ours {
			if top, _, _ := strings.Cut(dir, "/"); !slices.Contains(rules, "!"+top) {
				t.Errorf(".dockerignore leaves out %s", dir)
			}
		}
	}
}
