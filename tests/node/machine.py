"""A control plane whose one node is real: a kubelet and containerd in an emulated machine."""

import json
import socket

from core.sandbox import Sandbox, configuration
from tests.node import image
from tests.support.kube import Kube
from tests.support.manifests import pod

NODE = "localhost"  # the API server reaches the kubelet by this name, through qemu's forward
_HOST = "10.0.2.2"  # the guest's name for this loopback
_BOOT_SECONDS = 450


class RealNode(Sandbox):
    """It takes the simulator's place, so a test uses it as it would any sandbox."""

    def start(self):
        interfaces = [name for _, name in socket.if_nameindex()]
        assert interfaces == ["lo"], "the node needs a network namespace: run `make test-node`"
        super().start()
        try:
            self._await_node()
        except BaseException:
            print(self.console()[-8000:])
            self.stop()
            raise
        return self

    def console(self):
        """What the guest has printed: its kernel, containerd and the kubelet."""
        return (self.folder / "node.log").read_text(errors="replace")

    def _run(self, name, flags):
        if name == "kube-apiserver":  # without the simulator, there is no proxy
            flags = [flag for flag in flags if not flag.startswith(("--egress", "--kubelet"))]
            flags.append("--kubelet-preferred-address-types=Hostname")
        super()._run(name, flags)

    def _run_simulator(self):
        self._programs |= {"kube-scheduler": image.SCHEDULER, "node": "qemu-system-x86_64"}
        flags = ["--kubeconfig=controllers.kubeconfig", "--secure-port=0", "--leader-elect=false"]
        self._run("kube-scheduler", flags)
        access = json.loads((self.folder / "controllers.kubeconfig").read_text())
        server = {"server": self.url.replace("127.0.0.1", _HOST), "tls-server-name": "localhost"}
        access["clusters"][0]["cluster"] |= server
        image.write_initramfs(self.folder / "initramfs", {"kubeconfig": json.dumps(access)})
        network = "user,model=virtio-net-pci,ipv6=off,hostfwd=tcp:127.0.0.1:10250-:10250"
        # A processor without AVX, which Go would use and which is slow to emulate.
        machine = ["-accel", "tcg", "-cpu", "Nehalem", "-m", "3072", "-nic", network]
        machine += ["-display", "none", "-serial", "stdio", "-no-reboot"]
        machine += ["-kernel", str(image.KERNEL), "-initrd", "initramfs"]
        self._run(
            "node", [*machine, "-append", "console=ttyS0 quiet panic=-1 mitigations=off nokaslr"]
        )
        (self.folder / configuration.READY_FILE).touch()

    def _await_node(self):
        kube = Kube(self)

        def has_run_a_pod():
            self._processes.check()
            return kube.get("v1", "Pod", "first", "default")["status"]["phase"] == "Succeeded"

        kube.apply(running(pod("first", "Never"), "true"), namespace="default")
        kube.wait_for(has_run_a_pod, _BOOT_SECONDS, "the node's first pod")
        kube.delete("v1", "Pod", "first", "default")


def running(body, script, ready_when=None, **container):
    """This pod, workload or Job with a shell script as its container, and a probe if given one."""
    body = json.loads(json.dumps(body))
    spec = body["spec"].get("template", body)["spec"]
    main = {"name": "main", "image": image.IMAGE, "imagePullPolicy": "Never"}
    main["command"] = ["sh", "-c", script]
    if ready_when:
        probe = {"exec": {"command": ["sh", "-c", ready_when]}}
        main["readinessProbe"] = probe | {"periodSeconds": 2, "timeoutSeconds": 20}
    spec |= {"containers": [main | container], "terminationGracePeriodSeconds": 1}
    return body
