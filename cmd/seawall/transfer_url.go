package main

import (
	"cmp"
	"errors"
	"net/url"
	"os"
	"strings"

	"github.com/redis/go-redis/v9"
)

const redisPasswordVariable = "SEAWALL_REDIS_PASSWORD"

// The parsers' own errors quote parts of the URL, and in a malformed one any part may be the password.
var (
	errURL        = errors.New("the URL must be like redis://HOST:PORT or rediss://USER:PASSWORD@HOST:PORT/DB, with a password's punctuation percent-encoded")
	errURLOptions = errors.New("the URL has a wrong database number, or an option that go-redis does not take for this kind of server")
)

// clientFor returns a client, which has not connected yet, of the server that a URL names.
func clientFor(text string, cluster bool) (redis.UniversalClient, error) {
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "redis" && u.Scheme != "rediss" || u.Hostname() == "" || u.Fragment != "" || strings.Contains(u.Path, "@") {
		return nil, errURL
	}
	query, err := url.ParseQuery(u.RawQuery)
	if err != nil {
		return nil, errURL
	}
	password := os.Getenv(redisPasswordVariable)
	switch sentinel := query.Has("master_name"); {
	case sentinel && cluster:
		return nil, errors.New("-cluster and master_name exclude each other")
	case sentinel:
		if o, err := redis.ParseFailoverURL(text); err == nil && !o.RouteByLatency && !o.RouteRandomly {
			o.Password = cmp.Or(o.Password, password)
			return redis.NewFailoverClient(o), nil
		}
	case cluster || query.Has("addr"):
		if o, err := redis.ParseClusterURL(text); err == nil && strings.Trim(u.Path, "/0") == "" {
			o.Password = cmp.Or(o.Password, password)
			return redis.NewClusterClient(o), nil
		}
	default:
		if o, err := redis.ParseURL(text); err == nil {
			o.Password = cmp.Or(o.Password, password)
			return redis.NewClient(o), nil
		}
	}
	return nil, errURLOptions
}
