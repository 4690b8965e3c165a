package deploy_test

import (
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/ogd/ogd/internal/testenv"
)

// The commands of the containers and of the image's health check, with only
// the addresses changed.
func TestTheContainersCommandsWorkOnLocalServers(t *testing.T) {
	t.Parallel()
	services := readYAML[compose](t, composeFile).Services
	configFile := services["ogd"].configFile(t)
	environment := append(os.Environ(),
		"OGD_CONFIG="+configFile,
		"OGD_BROKER="+testenv.FakeKafka(t).Brokers[0],
		"OGD_REDIS="+testenv.RealRedis(t, services["redis"].Command[1:]...).URL,
		"OGD_LISTEN="+testenv.FreeAddr(t),
	)
	ogd := func(args ...string) *exec.Cmd {
		args = slices.Clone(args)
		if i := slices.Index(args, "--config"); i >= 0 {
			args[i+1] = configFile
		}
		cmd := exec.Command(testenv.Ogd(t), args...)
		cmd.Env = environment
		return cmd
	}
	var healthCheck []string
	line := regexp.MustCompile(`HEALTHCHECK .* CMD (.*)`).FindStringSubmatch(readFile(t, "Dockerfile"))
	if err := yaml.Unmarshal([]byte(line[1]), &healthCheck); err != nil {
		t.Fatal(err)
	}

	if ogd(healthCheck[1:]...).Run() == nil {
		t.Error("the health check passes with no service")
	}
	start(t, ogd(services["ogd"].Command...))
	eventually(t, func() error { return ogd(healthCheck[1:]...).Run() })

	results := run(t, ogd(slices.Concat(services["producer"].Command, []string{"--for", "1s"})...))
	if !regexp.MustCompile(`approval +1001 +0\.[123]`).MatchString(results) || !strings.Contains(results, "checkout") {
		t.Errorf("the producer's results:\n%s", results)
	}
}
