// Package prelude has the packages and names that a fragment in the docs may use without declaring them.
package prelude

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"iter"
	"log"
	"log/slog"
	"net"
	"net/http"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/redis/go-redis/v9"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/bloom"
	"github.com/seawall/seawall/evict"
	"github.com/seawall/seawall/expire"
	"github.com/seawall/seawall/guard"
	"github.com/seawall/seawall/monitor"
	"github.com/seawall/seawall/persist"
	"github.com/seawall/seawall/remote"
	"github.com/seawall/seawall/resp"
	"github.com/seawall/seawall/script"
	"github.com/seawall/seawall/seawalltest"
	"github.com/seawall/seawall/types"
)

type (
	User    struct{ Name string }
	Order   struct{ Total int64 }
	Session struct{ UserID int64 }
)

var (
	c, cache *seawall.Cache
	users    *guard.Loader[int64, User]
	tier     *remote.Tier
	client   redis.UniversalClient

	ctx context.Context
	err error
	t   *testing.T
	r   io.Reader
	w   io.Writer
	mux *http.ServeMux

	db interface {
		UserByID(ctx context.Context, id int64) (User, error)
		AllUserIDs(ctx context.Context) iter.Seq2[int64, error]
		Rename(ctx context.Context, id int64, name string) error
	}
	loadOrder func(ctx context.Context, id int64) (Order, error)
	reprice   func(price string) string

	id, emptyDir string
	ids          []int64
	session      Session
)
