package main

import (
	"errors"
	"net"
	"strconv"
	"strings"
	"time"
)

const primaries = 3

// onCluster calls use with the nodes of a new Cluster of primaries, and then stops them.
func onCluster(use func(nodes []redisServer) (float64, error)) (float64, error) {
	const slots = 16384
	var nodes []redisServer
	var meetings [][]string
	for i := range primaries {
		bus, err := freePort()
		if err != nil {
			return 0, err
		}
		node, stop, err := startRedis("--cluster-enabled", "yes", "--cluster-port", bus, "--cluster-announce-ip", loopback)
		if err != nil {
			return 0, err
		}
		defer stop()
		share := []string{"CLUSTER", "ADDSLOTSRANGE", strconv.Itoa(i * slots / primaries), strconv.Itoa((i+1)*slots/primaries - 1)}
		if err := node.send(append([][]string{share}, meetings...)...); err != nil {
			return 0, err
		}
		_, port, _ := net.SplitHostPort(string(node))
		nodes, meetings = append(nodes, node), append(meetings, []string{"CLUSTER", "MEET", loopback, port, bus})
	}
	for _, node := range nodes {
		if err := node.awaitCluster(); err != nil {
			return 0, err
		}
	}
	return use(nodes)
}

func (s redisServer) awaitCluster() error {
	for start := time.Now(); time.Since(start) < time.Minute; time.Sleep(20 * time.Millisecond) {
		if info, err := s.do([]string{"CLUSTER", "INFO"}); err != nil || strings.Contains(info, "cluster_state:ok") {
			return err
		}
	}
	return errors.New("the Cluster did not form")
}
