package main

import (
	"crypto/tls"
	"crypto/x509"
	"log"
	"os"
)

// How to connect, under librdkafka's names.
type security struct {
	Mechanism       string `json:"sasl.mechanisms"`
	User            string `json:"sasl.username"`
	Password        string `json:"sasl.password"`
	CaFile          string `json:"ssl.ca.location"`
	CertificateFile string `json:"ssl.certificate.location"`
	KeyFile         string `json:"ssl.key.location"`
	GroupProtocol   string `json:"group.protocol"`
}

// Nil where there is no TLS.
func (s security) tlsConfig() *tls.Config {
	if s.CaFile == "" {
		return nil
	}
	authority, err := os.ReadFile(s.CaFile)
	if err != nil {
		log.Fatal(err)
	}
	config := &tls.Config{RootCAs: x509.NewCertPool()}
	config.RootCAs.AppendCertsFromPEM(authority)
	if s.CertificateFile != "" {
		certificate, err := tls.LoadX509KeyPair(s.CertificateFile, s.KeyFile)
		if err != nil {
			log.Fatal(err)
		}
		config.Certificates = []tls.Certificate{certificate}
	}
	return config
}
