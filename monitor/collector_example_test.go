package monitor_test

import (
	"fmt"
	"log"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/seawall/seawall"
	"github.com/seawall/seawall/monitor"
)

func ExampleCollector() {
	c, err := seawall.Open(seawall.Options{MaxKeys: 1000})
	if err != nil {
		log.Fatal(err)
	}
	defer c.Close()

	registry := prometheus.NewRegistry() // serve it with promhttp.HandlerFor
	registry.MustRegister(monitor.Collector(c))

	families, err := registry.Gather()
	if err != nil {
		log.Fatal(err)
	}
	for _, family := range families {
		if family.GetName() == "seawall_max_entries" {
			fmt.Println(family.GetName(), family.GetMetric()[0].GetGauge().GetValue())
		}
	}
	// Output: seawall_max_entries 1000
}
