mass: {kg: 0.6, uncertainty_kg: 0.001, method: measured, evidence: scale.txt}
latches: {catch: {joint: slide}}
grasps: none
collider: {method: source}
tuning: [{reason: an example, added_damping_n_s_m: 0.1, runtime: {impratio: 5}}]
