#!/bin/sh
# Makes the webhook's serving pair by hand, for tls.mode=existingSecret. Run again on the same
# directory, it renews the pair under the same CA, so that tls.caBundle can stay as it is.
set -eu

if [ $# -lt 1 ] || [ $# -gt 3 ] || [ "${1#-}" != "$1" ]; then
  echo "usage: $0 DIRECTORY [SERVICE [NAMESPACE]]   (both default to certlatch)" >&2
  exit 2
fi
service=${2:-certlatch}
name=$service.${3:-certlatch}.svc

umask 077
mkdir -p "$1"
cd "$1"
trap 'rm -f openssl.cnf tls.csr' EXIT
cat >openssl.cnf <<EOF
[req]
distinguished_name = subject
[subject]
[ca]
basicConstraints = critical, CA:TRUE
keyUsage = critical, keyCertSign
[leaf]
keyUsage = critical, digitalSignature
extendedKeyUsage = serverAuth
subjectAltName = DNS:$name
EOF

new_key() { openssl ecparam -name prime256v1 -genkey -noout -out "$1"; }

if [ ! -f ca.crt ]; then
  new_key ca.key
  openssl req -config openssl.cnf -extensions ca -x509 -sha256 -days 3650 -key ca.key -subj "/CN=$service-ca" -out ca.crt
elif [ ! -f ca.key ]; then
  echo "$1 has ca.crt but no ca.key to renew with; use an empty directory" >&2
  exit 1
fi
new_key tls.key
openssl req -config openssl.cnf -new -key tls.key -subj "/CN=$service" -out tls.csr
openssl x509 -req -sha256 -days 730 -in tls.csr -CA ca.crt -CAkey ca.key -set_serial "0x$(openssl rand -hex 16)" \
  -extfile openssl.cnf -extensions leaf -out tls.crt

echo "Wrote $1/tls.crt and tls.key for $name, valid for two years, under $1/ca.crt."
