// Plays the reverse process, and rests on the last frame before it starts again.
{
  const section = document.getElementById("film");
  const frames = [...section.querySelectorAll(".frames img")], last = frames.length - 1;
  const [button, slider, caption] = ["button", "input", "output"].map(tag => section.querySelector(tag));
  let timer;

  const show = step => {
    frames.forEach((frame, i) => frame.classList.toggle("current", i === step));
    slider.value = step;
    caption.textContent = `step ${step} of ${last}`;
  };
  const pause = () => {
    timer = clearTimeout(timer);
    button.textContent = "Play";
  };
  const play = step => {
    show(step);
    button.textContent = "Pause";
    timer = setTimeout(() => play(step === last ? 0 : step + 1), step === last ? 2500 : 3000 / frames.length);
  };

  slider.max = last;
  slider.oninput = () => { pause(); show(slider.valueAsNumber); };
  button.onclick = () => (timer ? pause() : play(slider.valueAsNumber % last));
  if (matchMedia("(prefers-reduced-motion: reduce)").matches) show(last);
  else play(last);
}
