package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/pod-security-admission/api"
	"k8s.io/pod-security-admission/policy"

	"continuum/lang"
	"continuum/resolver"
)

// Each pack must give the verdict of Kubernetes' own admission code, on pods
// that differ from a hardened one in up to three random ways.
func TestThePodSecurityPacksAgreeWithKubernetes(t *testing.T) {
	const pods = 5000
	kubernetes := must(policy.NewEvaluator(policy.DefaultChecks(), nil))
	for _, level := range []api.Level{api.LevelBaseline, api.LevelRestricted} {
		t.Run(string(level), func(t *testing.T) {
			ours := resolver.New(must(lang.CompileFile("pack:pod-security/"+string(level), lang.Options{}))).NewResolver()
			random, allowed, broken := rand.New(rand.NewPCG(1, 37)), 0, map[string]bool{}
			var rules []string
			for range pods {
				pod := randomPod(random)
				checks := kubernetes.EvaluatePod(api.LevelVersion{Level: level, Version: api.MajorMinorVersion(1, 37)}, &pod.ObjectMeta, &pod.Spec)
				theirs, want := policy.AggregateCheckResults(checks), resolver.Failed
				if theirs.Allowed {
					want, allowed = resolver.Passed, allowed+1
				}
				document := inRandomWorkload(random, pod)
				resolutions := must(ours.Resolve(document, resolver.Options{File: true}))
				if got := resolver.Overall(resolutions); got != want {
					t.Fatalf("got %v, want %v (%s) for %s", got, want, theirs.ForbiddenDetail(), document)
				}
				for i, result := range resolutions[0].Results {
					name := resolutions[0].Constraint(i).Name
					if result.Status != resolver.Inactive && !slices.Contains(rules, name) {
						rules = append(rules, name)
					}
					broken[name] = broken[name] || result.Status == resolver.Violated
				}
			}
			// Only HasPod cannot fail, since each of these pods has a container.
			if unbroken := slices.DeleteFunc(rules, func(name string) bool { return broken[name] }); len(unbroken) > 1 || min(allowed, pods-allowed) < pods/5 {
				t.Errorf("the pods are not varied: %d of %d are allowed, and none breaks %v", allowed, pods, unbroken)
			}
		})
	}
}

func inRandomWorkload(random *rand.Rand, pod *corev1.PodTemplateSpec) []byte {
	template := must(json.Marshal(pod))
	switch kind := oneOf(random, "Pod", "PodTemplate", "CronJob", "Deployment", "StatefulSet", "DaemonSet", "Job", "ReplicaSet", "ReplicationController"); kind {
	case "Pod":
		return fmt.Appendf(nil, `{"kind":"Pod",%s`, template[1:])
	case "PodTemplate":
		return fmt.Appendf(nil, `{"kind":"PodTemplate","template":%s}`, template)
	case "CronJob":
		return fmt.Appendf(nil, `{"kind":"CronJob","spec":{"jobTemplate":{"spec":{"template":%s}}}}`, template)
	default:
		return fmt.Appendf(nil, `{"kind":%q,"spec":{"template":%s}}`, kind, template)
	}
}

func oneOf[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func hardenedContainer(name string) corev1.Container {
	return corev1.Container{Name: name, Image: "shop:1.4", SecurityContext: &corev1.SecurityContext{
		AllowPrivilegeEscalation: new(false), Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
	}}
}

func randomPod(random *rand.Rand) *corev1.PodTemplateSpec {
	pod := &corev1.PodTemplateSpec{Spec: corev1.PodSpec{
		SecurityContext:     &corev1.PodSecurityContext{RunAsNonRoot: new(true), SeccompProfile: &corev1.SeccompProfile{Type: "RuntimeDefault"}},
		InitContainers:      []corev1.Container{hardenedContainer("init")},
		Containers:          []corev1.Container{hardenedContainer("web"), hardenedContainer("proxy")},
		EphemeralContainers: []corev1.EphemeralContainer{{EphemeralContainerCommon: corev1.EphemeralContainerCommon(hardenedContainer("debug"))}},
	}}
	spec := &pod.Spec
	spec.HostUsers = oneOf(random, nil, nil, new(true), new(false))
	spec.OS = oneOf(random, nil, nil, &corev1.PodOS{Name: "linux"}, &corev1.PodOS{Name: "windows"})
	containers := []*corev1.Container{
		&spec.InitContainers[0], &spec.Containers[0], &spec.Containers[1], (*corev1.Container)(&spec.EphemeralContainers[0].EphemeralContainerCommon),
	}
	for range 1 + random.IntN(3) {
		if random.IntN(2) == 0 {
			alterPod(random, pod)
		} else {
			alterContainer(random, oneOf(random, containers...))
		}
	}
	if random.IntN(20) == 0 {
		spec.SecurityContext = nil
	}
	if random.IntN(20) == 0 {
		oneOf(random, containers...).SecurityContext = nil
	}
	return pod
}

func randomFlag(random *rand.Rand) *bool { return oneOf(random, nil, new(true), new(false)) }

func randomSeccomp(random *rand.Rand) *corev1.SeccompProfile {
	return oneOf(random, nil, &corev1.SeccompProfile{Type: "Localhost"}, &corev1.SeccompProfile{Type: "Unconfined"}, &corev1.SeccompProfile{})
}

func randomAppArmor(random *rand.Rand) *corev1.AppArmorProfile {
	return &corev1.AppArmorProfile{Type: oneOf[corev1.AppArmorProfileType](random, "RuntimeDefault", "Localhost", "Unconfined", "")}
}

func randomSELinux(random *rand.Rand) *corev1.SELinuxOptions {
	return &corev1.SELinuxOptions{
		Type: oneOf(random, "", "container_t", "container_init_t", "container_kvm_t", "container_engine_t", "spc_t"),
		User: oneOf(random, "", "", "", "root"), Role: oneOf(random, "", "", "", "system_r"), Level: "s0",
	}
}

func alterPod(random *rand.Rand, pod *corev1.PodTemplateSpec) {
	spec, context := &pod.Spec, pod.Spec.SecurityContext
	switch random.IntN(10) {
	case 0:
		*oneOf(random, &spec.HostNetwork, &spec.HostPID, &spec.HostIPC) = true
	case 1:
		context.RunAsNonRoot = randomFlag(random)
	case 2:
		context.RunAsUser = new(oneOf[int64](random, 0, 1000))
	case 3:
		context.SeccompProfile = randomSeccomp(random)
	case 4:
		context.AppArmorProfile = randomAppArmor(random)
	case 5:
		context.SELinuxOptions = randomSELinux(random)
	case 6:
		context.WindowsOptions = &corev1.WindowsSecurityContextOptions{HostProcess: randomFlag(random)}
	case 7:
		name := "net.ipv4." + oneOf(random, "ip_local_port_range", "ip_local_reserved_ports", "ip_unprivileged_port_start", "ping_group_range",
			"tcp_fin_timeout", "tcp_keepalive_intvl", "tcp_keepalive_probes", "tcp_keepalive_time", "tcp_notsent_lowat", "tcp_rmem",
			"tcp_slow_start_after_idle", "tcp_syncookies", "tcp_wmem", "ip_forward", "tcp_mem")
		context.Sysctls = append(context.Sysctls, corev1.Sysctl{Name: oneOf(random, name, name, name, "kernel.shm_rmid_forced", "kernel.msgmax")})
	case 8:
		key := oneOf(random, "container.apparmor.security.beta.kubernetes.io/web", "seccomp.security.alpha.kubernetes.io/pod")
		pod.Annotations = map[string]string{key: oneOf(random, "", "runtime/default", "runtime/default2", "localhost/shop", "unconfined")}
	default:
		var volume corev1.Volume
		source := oneOf(random, "configMap", "csi", "downwardAPI", "emptyDir", "ephemeral", "image", "persistentVolumeClaim", "projected", "secret",
			"hostPath", "hostPath", "nfs", "gitRepo", "iscsi", "none")
		if err := json.Unmarshal(fmt.Appendf(nil, `{"name":"data",%q:{}}`, source), &volume); err != nil {
			panic(err)
		}
		spec.Volumes = append(spec.Volumes, volume)
	}
}

func alterContainer(random *rand.Rand, container *corev1.Container) {
	context, host := container.SecurityContext, oneOf(random, "", "10.0.0.1")
	switch random.IntN(14) {
	case 0:
		context.Privileged = randomFlag(random)
	case 1:
		context.AllowPrivilegeEscalation = randomFlag(random)
	case 2:
		context.RunAsNonRoot = randomFlag(random)
	case 3:
		context.RunAsUser = new(oneOf[int64](random, 0, 1000))
	case 4:
		context.SeccompProfile = randomSeccomp(random)
	case 5:
		context.AppArmorProfile = randomAppArmor(random)
	case 6:
		context.SELinuxOptions = randomSELinux(random)
	case 7:
		context.WindowsOptions = &corev1.WindowsSecurityContextOptions{HostProcess: randomFlag(random)}
	case 8:
		context.ProcMount = new(oneOf[corev1.ProcMountType](random, "Default", "Unmasked"))
	case 9:
		context.Capabilities.Drop = oneOf(random, nil, []corev1.Capability{"all"}, []corev1.Capability{"KILL", "ALL"})
	case 10:
		context.Capabilities.Add = append(context.Capabilities.Add, oneOf[corev1.Capability](random, "AUDIT_WRITE", "CHOWN", "DAC_OVERRIDE", "FOWNER",
			"FSETID", "KILL", "MKNOD", "NET_BIND_SERVICE", "SETFCAP", "SETGID", "SETPCAP", "SETUID", "SYS_CHROOT", "NET_RAW", "SYS_ADMIN", "CAP_CHOWN"))
	case 11:
		container.Ports = append(container.Ports, corev1.ContainerPort{ContainerPort: 80, HostPort: oneOf[int32](random, 0, 80)})
	case 12:
		handler := oneOf(random, corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Host: host}}, corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Host: host}})
		*oneOf(random, &container.LivenessProbe, &container.ReadinessProbe, &container.StartupProbe) = &corev1.Probe{ProbeHandler: handler}
	default:
		handler := oneOf(random, &corev1.LifecycleHandler{HTTPGet: &corev1.HTTPGetAction{Host: host}}, &corev1.LifecycleHandler{TCPSocket: &corev1.TCPSocketAction{Host: host}})
		container.Lifecycle = oneOf(random, &corev1.Lifecycle{PostStart: handler}, &corev1.Lifecycle{PreStop: handler})
	}
}
