// Package e2e tests the service from outside: over real connections, with
// franz-go as an independent producer and reader.
//
// The tests run on kfake, or on the cluster in $OGD_TEST_BROKERS.
package e2e
