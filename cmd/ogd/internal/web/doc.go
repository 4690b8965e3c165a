// Package web is the service's HTTP face: metrics, probes, the read API and
// the dashboard. It only reads, and only from checkpoints, so every instance
// gives the same answers.
package web
