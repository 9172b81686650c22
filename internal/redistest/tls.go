package redistest

import (
	"bytes"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"math/big"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/stretchr/testify/require"
)

// ServeTLS makes the node also take TLS, at another address, with a self-signed certificate that depends only on the seed.
func (s *Single) ServeTLS(seed byte) (addr, certificateFile string) {
	key := ed25519.NewKeyFromSeed(bytes.Repeat([]byte{seed}, ed25519.SeedSize))
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), IPAddresses: []net.IP{net.ParseIP(loopback)}, NotBefore: time.Unix(0, 0), NotAfter: time.Unix(1<<33, 0),
	}
	template.Subject.CommonName = "test " + strconv.Itoa(int(seed))
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	require.NoError(s.t, err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	require.NoError(s.t, err)
	both := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})...)
	n, file := s.nodes[0], filepath.Join(s.t.TempDir(), "server.pem")
	require.NoError(s.t, os.WriteFile(file, both, 0o600))
	n.do("CONFIG", "SET", "tls-cert-file", file, "tls-key-file", file, "tls-auth-clients", "no", "tls-port", strconv.Itoa(n.port+1))
	return address(n.port + 1), file
}
