# The motor of motor.yaml in time steps.
tippe: 1
parameters:
  lag: {from: 1 us, to: 10 ms, count: 6, scale: log}
tables:
  load: {x: [0, 1, 2.5, 4], y: [0, 0.4, -0.1, 0], interpolation: cubic, outside: repeat}
  demand: {x: [0, 0.1, 0.11], y: [0, 20, 50], outside: hold}
model:
  dimensions: 2
  bodies:
    rotor: {inertia: 1e-3, prescribed: {x: 0, y: 0}}
  signals:
    error: demand(t) - rotor.spin
  states:
    torque: {rate: (0.05 * error - torque) / lag}
  forces:
    motor: {type: torque, body: rotor, value: torque - load(rotor.angle)}
analysis: {type: timestep, scheme: moreau, step: 1 ms, duration: 0.3 s}
outputs:
  speed: {final: rotor.spin}
  passing: {value: torque, when: sin(rotor.angle) < 0, last: true}
