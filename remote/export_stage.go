package remote

import (
	"context"
	"crypto/rand"
	_ "embed"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/seawall/seawall/internal/rdb"
)

const (
	// stagePrefix begins the keys under which an export builds a value.
	stagePrefix = "seawall-export:"
	// stageLife is how long they outlast an export that died.
	stageLife = 10 * time.Minute
	// A step is sent once it has this many words or bytes.
	stageWords = 8000
	stageBytes = 1 << 20
)

//go:embed export_stage.lua
var stageSource string

var stageScript = redis.NewScript(stageSource)

// A staging is a value that is built in numbered steps under another name, and then renamed.
type staging struct {
	client redis.UniversalClient
	keys   []string // the script's
	steps  int
	words  []any // of the next step
	bytes  int
}

// stage exports a key by plain commands.
func (t *transfer) stage(ctx context.Context, e exported) error {
	aside := stagePrefix + "{" + tagBeside(e.key) + "}" + rand.Text()
	s := staging{client: t.client, keys: []string{aside, aside + ":steps", e.key}}
	defer t.client.Unlink(context.WithoutCancel(ctx), s.keys[:2]...) // if this fails, they expire
	written, err := s.write(ctx, e, t.Replace)
	if err == nil {
		t.settle(e.key, written)
		return nil
	}
	if strings.Contains(err.Error(), "Unknown") && strings.HasSuffix(err.Error(), "(in HPEXPIREAT)") {
		err = withoutFieldTTLs(err)
	}
	return t.fail(e.key, err)
}

func (s *staging) write(ctx context.Context, e exported, replace bool) (written bool, err error) {
	err = rdb.Commands(s.keys[0], e.payload, func(words []string) (err error) {
		if len(s.words) >= stageWords || s.bytes >= stageBytes {
			_, err = s.step(ctx, "build")
		}
		s.words = append(s.words, len(words))
		for _, word := range words {
			s.words, s.bytes = append(s.words, word), s.bytes+len(word)
		}
		return err
	})
	if err == nil {
		_, err = s.step(ctx, "build")
	}
	if err != nil {
		return false, err
	}
	if s.words = append(s.words, e.deadline); replace {
		return s.step(ctx, "rename")
	}
	return s.step(ctx, "renamenx")
}

func (s *staging) step(ctx context.Context, action string) (bool, error) {
	s.steps++
	args := append([]any{s.steps, stageLife.Milliseconds(), action}, s.words...)
	s.words, s.bytes = s.words[:0], 0
	return stageScript.Run(ctx, s.client, s.keys, args...).Bool()
}

// tagBeside returns a hash tag that a Cluster puts in the key's slot. The key itself cannot be one if it has a brace.
func tagBeside(key string) string {
	if tag := hashTag(key); tag != key {
		return tag
	}
	for want, n := clusterSlotOf(key), int64(0); ; n++ {
		if tag := strconv.FormatInt(n, 36); clusterSlotOf(tag) == want {
			return tag
		}
	}
}
