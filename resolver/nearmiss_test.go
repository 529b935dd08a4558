package resolver

import "testing"

func TestWhatIsASlip(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{"Deploymnet", "Deployment"}: true, {"deployment", "Deployment"}: true, {"Deployments", "Deployment"}: true,
		{"Stateful-Set", "StatefulSet"}: true, {"Ingres", "Ingress"}: true, {"Pdo", "Pod"}: true, {"Pod\u00a0", "Pod"}: true,
		{"app/v1", "apps/v1"}: false, {"v2", "v1"}: false, {"networking/v2", "networking/v1"}: false, {"Rule", "Role"}: false,
		{"production-b", "production-a"}: false, {"Egress", "Ingress"}: false, {"Service2", "Service"}: false,
	} {
		if got := isSlipFor(pair[0], pair[1]); got != want {
			t.Errorf("%q for %q: got %v, want %v", pair[0], pair[1], got, want)
		}
	}
}
