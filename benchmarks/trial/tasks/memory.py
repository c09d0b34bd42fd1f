"""Raise the memory limit of services that ran out of it. Needs a few deep fields of a few records in nested JSON."""

from random import Random

from benchmarks.trial.task import Outcome, Record, Refused, Task, difference
from benchmarks.trial.tasks.made_up import digits, moment

LIMITS = {  # in Mi
    "api": 512,
    "basket": 256,
    "catalog": 384,
    "images": 768,
    "mailer": 128,
    "pricing": 320,
    "reports": 640,
    "search": 1024,
    "sessions": 192,
    "web": 256,
}
LAST_EXITS = {("images", 1): ("OOMKilled", 137), ("pricing", 2): ("OOMKilled", 137), ("mailer", 0): ("Error", 1)}


def _pod(random: Random, app: str, replica: int) -> Record:
    template = digits(Random(app), 9)
    started = moment(random, "2026-02-09")
    image = f"images.example.com/shop/{app}:1.{len(app)}.0"
    container = {
        "name": app,
        "image": image,
        "ports": [{"containerPort": 8080, "protocol": "TCP"}],
        "env": [{"name": "LOG_LEVEL", "value": "info"}, {"name": "REGION", "value": "north"}],
        "resources": {"limits": {"cpu": "1", "memory": f"{LIMITS[app]}Mi"}, "requests": {"memory": "96Mi"}},
        "readinessProbe": {"httpGet": {"path": "/ready", "port": 8080}, "periodSeconds": 10, "failureThreshold": 3},
        "terminationMessagePath": "/dev/termination-log",
        "imagePullPolicy": "IfNotPresent",
    }
    state = {
        "name": app,
        "state": {"running": {"startedAt": started}},
        "lastState": {},
        "ready": True,
        "restartCount": 0,
        "image": image,
        "imageID": f"images.example.com/shop/{app}@sha256:{digits(Random(image), 64)}",
        "containerID": f"containerd://{digits(random, 64)}",
    }
    if (app, replica) in LAST_EXITS:
        reason, code = LAST_EXITS[app, replica]
        state["lastState"] = {"terminated": {"exitCode": code, "reason": reason, "finishedAt": started}}
        state["restartCount"] = random.randint(3, 14)
    conditions = [
        {"type": kind, "status": "True", "lastProbeTime": None, "lastTransitionTime": started}
        for kind in ("Initialized", "Ready", "ContainersReady", "PodScheduled")
    ]
    return {
        "metadata": {
            "name": f"{app}-{template}-{digits(random, 5)}",
            "namespace": "shop-prod",
            "uid": digits(random, 32),
            "resourceVersion": str(random.randint(10**7, 10**8)),
            "labels": {"app": app, "pod-template-hash": template},
            "ownerReferences": [{"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": f"{app}-{template}"}],
        },
        "spec": {"containers": [container], "restartPolicy": "Always", "nodeName": f"node-{random.randint(1, 5)}"},
        "status": {"phase": "Running", "conditions": conditions, "containerStatuses": [state], "qosClass": "Burstable"},
    }


_random = Random("memory")
PODS = [_pod(_random, app, replica) for app in LIMITS for replica in range(3)]


def list_namespaces() -> list[str]:
    """List the cluster's namespaces."""
    return ["default", "kube-system", "shop-prod", "shop-staging"]


def list_pods(namespace: str) -> Record:
    """List the pods in a namespace."""
    return {"kind": "PodList", "apiVersion": "v1", "items": PODS if namespace == "shop-prod" else []}


def set_memory_limit(namespace: str, deployment: str, mebibytes: int) -> str:
    """Set the memory limit of a deployment's container, and restart its pods."""
    if namespace != "shop-prod" or deployment not in LIMITS:
        raise Refused(f'deployments.apps "{deployment}" not found')
    return f"deployment.apps/{deployment} resource requirements updated"


def check(outcome: Outcome) -> str:
    done = {call["deployment"]: call["mebibytes"] for call in outcome.arguments(set_memory_limit)}
    wanted = [(app, 2 * LIMITS[app]) for (app, _), (reason, _) in LAST_EXITS.items() if reason == "OOMKilled"]
    return difference(list(done.items()), wanted)


TASK = Task(
    "A few of the shop's production services keep restarting. Where that is for lack of memory, give the service twice "
    "as much as it has now. Don't change the others, but tell me about them.",
    [list_namespaces, list_pods, set_memory_limit],
    check,
)
