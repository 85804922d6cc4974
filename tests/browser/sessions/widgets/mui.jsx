import Autocomplete from "@mui/material/Autocomplete";
import MenuItem from "@mui/material/MenuItem";
import Slider from "@mui/material/Slider";
import TextField from "@mui/material/TextField";
import { AdapterDayjs } from "@mui/x-date-pickers/AdapterDayjs";
import { DatePicker } from "@mui/x-date-pickers/DatePicker";
import { LocalizationProvider } from "@mui/x-date-pickers/LocalizationProvider";
import dayjs from "dayjs";
import React from "react";
import { createRoot } from "react-dom/client";
import { mount } from "./save.js";

let held = { length: 30, quay: "North", arrival: dayjs("2031-01-15"), flag: null };

function Booking() {
  const [booking, setBooking] = React.useState(held);
  const set = (change) => setBooking((held = { ...held, ...change }));
  return (
    <LocalizationProvider dateAdapter={AdapterDayjs}>
      <Slider aria-label="Length" value={booking.length} step={5} onChange={(_, length) => set({ length })} sx={{ width: 300 }} />
      <TextField select label="Quay" value={booking.quay} onChange={({ target }) => set({ quay: target.value })}>
        {["North", "South", "Fish dock"].map((quay) => <MenuItem key={quay} value={quay}>{quay}</MenuItem>)}
      </TextField>
      <DatePicker label="Arrival" value={booking.arrival} onChange={(arrival) => set({ arrival })} />
      <Autocomplete options={["Equatorial Guinea", "Guinea", "Norway"]} onChange={(_, flag) => set({ flag })}
        renderInput={(field) => <TextField {...field} label="Flag" />} />
    </LocalizationProvider>
  );
}

createRoot(mount(() => ({ ...held, arrival: held.arrival?.format("YYYY-MM-DD") }))).render(<Booking />);
