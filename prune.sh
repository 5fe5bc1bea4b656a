#!/bin/bash
# Takes out of the image what wavegate never loads. Only the Dockerfile runs this.
# Licence texts stay, and dist-info and dpkg's status go on naming what is there, for scanners.
set -euo pipefail
[[ ${IMAGE_BUILD:-} ]] || { echo "This deletes system files, and is only for the Dockerfile." >&2; exit 2; }

libraries() {
  cd /opt/wavegate/lib/python3*/site-packages

  # Of kubernetes, only the kubeconfig loader is used. The APIs and models load lazily, and nothing else needs aiohttp.
  rm -r kubernetes/aio
  find kubernetes/client/{api,models} -type f ! -name __init__.py -delete
  pip --python /opt/wavegate/bin/python uninstall --quiet --yes \
    aiohappyeyeballs aiohttp aiohttp-retry aiosignal frozenlist multidict propcache yarl

  rm -rf Crypto/SelfTest ./*/tests
  find kubernetes -name '*_test.py' -delete
  find . \( -name '*.c' -o -name '*.pyx' -o -name '*.pyi' \) -delete

  # strip can corrupt what patchelf has rewritten: a wheel's bundled *.libs, and the modules with a path to them.
  find . -name '*.so' ! -path '*.libs/*' | while read -r module; do
    [[ $(readelf --dynamic "$module") =~ \((RPATH|RUNPATH)\) ]] || strip --strip-unneeded "$module"
  done
}

debian() {
  # Python, what the wheels link to, and a shell with the usual commands for exec plugins and for debugging.
  # libc6 keeps its gconv modules, with which the SQL Server driver converts text.
  local wanted=(base-files bash ca-certificates coreutils dash findutils grep gzip libc-bin libstdc++6 python3 sed tar tzdata)
  local needed kept dropped package
  needed=$(apt-cache depends --recurse --important "${wanted[@]}" | grep '^[a-z]' | grep -vxE 'debconf|dpkg|perl.*')
  kept=$(dpkg-query --show --showformat '${Package}\n' | grep -xF "$needed")
  dropped=$(dpkg-query --show --showformat '${Package}\n' | grep -vxF "$needed")

  # By their file lists, since dpkg cannot purge itself, nor the perl that removal scripts run on.
  dpkg-query --status $kept >/tmp/status
  dpkg-query --listfiles $dropped | grep '^/' >/tmp/files
  while read -r path; do [[ -d $path ]] || echo "$path"; done </tmp/files | xargs --delimiter '\n' rm -f
  for package in $dropped; do rm -f /var/lib/dpkg/info/"$package"{,:*}.*; done
  mv /tmp/status /var/lib/dpkg/status

  rm -rf /tmp/* /var/{cache,log}/* /var/lib/apt /var/lib/dpkg/*-old /usr/lib/python3*/test
  find /usr/share/doc -type f ! -name copyright -delete
  find /usr /etc/alternatives -xtype l -delete
  ldconfig
}

"$1"
